#!/bin/sh
# Furnishes a test's own mount and network namespaces, and then becomes the scripted model.
#
#   machine.sh ROOT UID PACKAGES NODE HOST...
#
# ROOT is the world's, and UID its user. PACKAGES, a node_modules folder, becomes that user's global npm packages, and
# NODE, unless it is empty, their nvm's Node. Each HOST gets a certificate, signed by ROOT/model/ca.crt.
set -eu
programs=$(dirname "$0") root=$1 uid=$2 packages=$3 node=$4
shift 4

bind() {
    mkdir -p "$2"
    mount --rbind "$1" "$2"
}

new_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" -config /dev/null \
        -keyout "$1.key" -out "$1.crt" -addext "basicConstraints=critical,$2" -addext "$3" \
        ${4:+-CA "$4.crt" -CAkey "$4.key"} 2>/dev/null
}

ip address add 192.0.2.1 dev lo
bind "$packages" "$root/home/.npm-global/lib/node_modules"
[ -z "$node" ] || bind "$node" "$root/home/.nvm/versions/node/v24"

# Codex takes the shell from here.
echo "user:x:$uid:$uid::$root/home:/bin/bash" >"$root/etc/passwd"
mount --bind "$root/etc/passwd" /etc/passwd

# The agents keep files in /tmp. Whatever the test needs from the real one stays in sight.
mkdir -m 1777 "$root/tmp"
for needed in "$root" "$programs"; do
    case $needed in /tmp/*) bind "$needed" "$root$needed" ;; esac
done
mount --rbind "$root/tmp" /tmp

mkdir -p "$root/model"
cd "$root/model"
new_certificate ca CA:TRUE keyUsage=keyCertSign
new_certificate model CA:FALSE "subjectAltName=$(printf 'DNS:%s,' "$@" | sed 's/,$//')" ca
exec python3 -B "$programs/model.py" "$root/model"
