#!/usr/bin/env bash
# The ways to run a command, for scripts/bench.
# shellcheck disable=SC2034,SC2154 # Variables are shared with scripts/bench.

all_runners=(native pegg floor no-shim log bwrap codex srt landstrip)
pegg_option= # One that a workload needs.

# Sets $prefix to the words that go before a command. The peers leave only the working folder writable, so their
# compilers need a TMPDIR inside it.
set_prefix() {
    case $1 in
    native) prefix=() ;;
    pegg) prefix=("$pegg" --) ;;
    beside) prefix=("$beside" --) ;;
    floor) prefix=("$build/tests/bench-floor") ;;
    no-shim) prefix=("$pegg" --no-shim --) ;;
    log) prefix=("$pegg" --log --) ;;
    bwrap) prefix=("$bwrap" --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" --unshare-all --) ;;
    codex) prefix=("$codex" sandbox -P ws --) ;;
    srt) prefix=("$srt" -s "$HOME/srt.json" --) ;;
    landstrip) prefix=("$landstrip" run -p "$HOME/landstrip.json" --) ;;
    esac
    if [[ $pegg_option && $1 == @(pegg|beside|no-shim|log) ]]; then
        prefix=("${prefix[0]}" "$pegg_option" "${prefix[@]:1}")
    fi
    if is_peer "$1" && [[ -d tmp ]]; then
        prefix+=(env "TMPDIR=$PWD/tmp")
    fi
}

is_peer() {
    [[ $1 == @(bwrap|codex|srt|landstrip) ]]
}

install_peers() {
    mkdir -p "$folder/peers"
    npm install --prefix "$folder/peers" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error \
        @openai/codex @anthropic-ai/sandbox-runtime "@landstrip/landstrip-linux-$(node -p process.arch)" >&2
}

# Sets $bwrap, $codex, $srt and $landstrip; one that is not installed is empty. Codex and landstrip are their native
# programs, not the Node launchers.
find_peers() {
    local path=$folder/peers/node_modules/.bin:$PATH

    bwrap=$(type -P bwrap) || true
    srt=$(PATH=$path type -P srt) || true
    landstrip=$(compgen -G "$folder/peers/node_modules/@landstrip/*/bin/landstrip" || type -P landstrip) || true
    codex=$(PATH=$path type -P codex) || true
    if [[ $codex && $(realpath "$codex") == *.js ]]; then
        codex=$(find "$(dirname "$(realpath "$codex")")/../.." -path '*/vendor/*' -type f -name codex -print -quit)
        codex=${codex:+$(realpath "$codex")}
    fi
}

configure_peers() {
    export CODEX_HOME=$HOME/.codex
    mkdir -p "$CODEX_HOME"
    cat >"$CODEX_HOME/config.toml" <<'EOF'
check_for_update_on_startup = false
default_permissions = "ws"
analytics.enabled = false
permissions.ws.network.enabled = false
permissions.ws.filesystem = { ":root" = "read", ":workspace_roots" = { "." = "write", ".git" = "write", "**/.env" = "deny" } }
EOF
    cat >"$HOME/srt.json" <<'EOF'
{"network": {"allowedDomains": [], "deniedDomains": []},
 "filesystem": {"denyRead": ["**/.env"], "allowWrite": ["."], "denyWrite": []}}
EOF
    cat >"$HOME/landstrip.json" <<'EOF'
{"filesystem": {"allowWrite": [".", "/dev/null"], "allowRead": ["."], "denyRead": ["**/.env"]},
 "network": {"allowNetwork": false}}
EOF
}

# A sandbox is only timed if it runs a command here and, bubblewrap and the floor aside, hides .env.
runner_works() {
    local said

    if is_peer "$1" && [[ ! ${!1} ]]; then
        echo "Leaving out $1: it is not installed" >&2
        return 1
    fi
    set_prefix "$1"
    said=$("${prefix[@]}" cat README.md .env 2>&1 </dev/null) || true
    if [[ $said != *'A generated project.'* ]]; then
        echo "Leaving out $1: it does not run here: $said" >&2
        return 1
    elif [[ $1 != @(native|floor|bwrap) && $said == *bench-canary* ]]; then
        echo "Leaving out $1: it does not hide .env" >&2
        return 1
    fi
}
