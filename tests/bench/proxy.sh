#!/usr/bin/env bash
# Lending a credential over HTTPS, beside srt and mitmproxy, for scripts/bench. The server refuses a placeholder.
# shellcheck disable=SC2154 # Variables are shared with scripts/bench.

readonly lent_value=bench-canary-0123456789abcdef

# lend_through WAY CLIENT: prints the figure of that client of bench-https.
lend_through() {
    local client=("$work/bench-https" "$2" "https://localhost:$port")

    case $1 in
    native) TOKEN=$lent_value SSL_CERT_FILE=$work/server.crt "${client[@]}" ;;
    pegg) TOKEN=$lent_value SSL_CERT_FILE=$work/server.crt "$pegg" --credential "TOKEN@localhost:$port" -- "${client[@]}" ;;
    srt) TOKEN=$lent_value NODE_EXTRA_CA_CERTS=$work/server.crt "$srt" -s "$work/srt.json" -- "${client[@]}" ;;
    mitmproxy)
        TOKEN=placeholder SSL_CERT_FILE=$work/mitmproxy/mitmproxy-ca-cert.pem https_proxy=http://127.0.0.1:$mitm_port \
            "${client[@]}"
        ;;
    esac </dev/null
}

# start_helper PATTERN COMMAND...: runs it until the script ends, and sets $said to what PATTERN's group first matches.
start_helper() {
    local tries

    timeout "$busy_seconds" "${@:2}" &>"$work/said" {lock}>&- &
    burners+=($!)
    for ((tries = 0; tries < 600; tries++)); do
        [[ $(<"$work/said") =~ $1 ]] && said=${BASH_REMATCH[1]} && rm "$work/said" && return
        sleep 0.05
    done
    fail "$2 did not start: $(<"$work/said")"
}

# Sets $port, $mitm_port and $ways.
start_lenders() {
    local said

    build_targets bench-https
    cp "$build/tests/bench-https" "$work"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 2 \
        -addext subjectAltName=DNS:localhost -keyout "$work/server.key" -out "$work/server.crt" 2>/dev/null
    touch "$work/said"
    start_helper '^([0-9]+)$' "$work/bench-https" serve "$work/server.crt" "$work/server.key" "$lent_value"
    port=$said ways=(native pegg)
    cat >"$work/srt.json" <<EOF
{"network": {"allowedDomains": ["localhost", "127.0.0.1:$port"], "deniedDomains": [], "tlsTerminate": {}},
 "credentials": {"envVars": [{"name": "TOKEN", "mode": "mask", "injectHosts": ["localhost"]}]},
 "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}
EOF
    ! has srt "${runners[@]}" || ways+=(srt)
    if type -P mitmdump >/dev/null; then
        mitm_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
        touch "$work/said"
        start_helper '(listening)' env PYTHONUNBUFFERED=1 mitmdump --listen-host 127.0.0.1 --listen-port "$mitm_port" \
            --flow-detail 0 --set "confdir=$work/mitmproxy" --set stream_large_bodies=1m \
            --set "ssl_verify_upstream_trusted_ca=$work/server.crt" --modify-headers "/~q/Authorization/Bearer $lent_value"
        ways+=(mitmproxy)
    else
        echo "Leaving out mitmproxy: it is not installed" >&2
    fi
}

# least LABEL VALUE UNIT LIMIT: as figure, for a target that is a floor.
least() {
    printf '| %s | %.2f %s | at least %s %s | %s |\n' "$1" "$2" "$3" "$4" "$3" "$(verdict "$4" "$2")" >>"$work/figures"
}

figures_proxy() {
    local port mitm_port ways way client round value

    enter_input ten
    start_lenders
    for ((round = 1; round <= ${rounds:-3}; round++)); do
        for client in latency rate throughput; do
            for way in "${ways[@]}"; do
                value=$(lend_through "$way" "$client") || fail "$client failed through $way"
                echo "https-$client $way $round $value" >>"$work/samples"
            done
        done
    done
    for way in "${ways[@]}"; do
        value=$(calculate "$(middle https-latency "$way") - $(middle https-latency native)")
        case $way in
        native) figure 'HTTPS, direct: a request on a kept connection' "$(middle https-latency native)" µs ;;
        pegg) figure 'HTTPS with a credential, pegg: added to that request' "$value" µs 300 ;;
        *) figure "HTTPS with a credential, $way: added to that request" "$value" µs ;;
        esac
        figure "HTTPS, ${way/native/direct}: requests over 8 connections" "$(middle https-rate "$way")" 'a second'
        figure "HTTPS, ${way/native/direct}: one download" "$(middle https-throughput "$way")" MB/s
    done
    ! has srt "${ways[@]}" || least "HTTPS: pegg's rate over srt's" "$(middle https-rate pegg srt)" × 2
    least "HTTPS: pegg's throughput over direct TLS" "$(middle https-throughput pegg native)" × 0.5

    # With --beside, the row for `true` shows whether a run with no credential is slower than in another build.
    for ((round = 1; round <= ${rounds:-31}; round++)); do
        sample start plain "$round" "$pegg" -- /bin/true
        TOKEN=$lent_value sample start lending "$round" "$pegg" --credential "TOKEN@localhost:$port" -- /bin/true
    done
    figure 'Start-up with no credential' "$(calculate "$(middle start plain) / 1000")" ms
    figure 'Start-up with a credential' "$(calculate "$(middle start lending) / 1000")" ms
}
