#!/usr/bin/env bash
# The figures that are about pegg-run alone, for scripts/bench. Each figures_NAME adds rows to the second table.
# shellcheck disable=SC2034,SC2154 # Variables are shared with scripts/bench.

figure_sets=(calls growth supervisor scaling check trace policy hidden mcp undo proxy agents)

# figure LABEL VALUE UNIT [LIMIT]
figure() {
    local target=

    [[ $2 ]] || fail "there is no figure for: $1"
    if (($# > 3)); then
        target="at most $4 $3"
    fi
    printf '| %s | %.2f %s | %s | %s |\n' "$1" "$2" "$3" "$target" "${target:+$(verdict "$2" "$4")}" >>"$work/figures"
}

# Builds and runs one of the other programs here, into $work/out.
run_program() {
    build_targets "bench-$1"
    "$build/tests/bench-$1" "${@:2}" >"$work/out"
}

# printed PATTERN EXPRESSION: an awk expression, on the line of $work/out that matches.
printed() {
    awk "/$1/ { print $2 }" "$work/out"
}

resident_mb() {
    awk -v field="$2:" '$1 == field { print $2 * 1024 / 1e6 }' "/proc/$1/status"
}

cpu_ms() {
    awk '{ sum += $1 } END { printf "%.3f\n", sum / 1e6 }' "/proc/$1"/task/*/schedstat
}

# Has the coprocess open this many files, and waits until it has.
pace() {
    echo "$1" >&"${COPROC[1]}"
    read -r _ <&"${COPROC[0]}" || fail "the sandboxed program stopped"
}

figures_supervisor() {
    local pid early before requests

    enter_input 80k
    git ls-files >"$work/list"
    coproc { exec "$pegg" --allow-read "$work/list" -- "$load" pace "$work/list"; }
    pid=$! requests=${COPROC[1]}
    pace 100000
    early=$(resident_mb "$pid" VmRSS)
    pace 900000
    figure 'Supervisor: peak resident, a million opens of 80,000 files' "$(resident_mb "$pid" VmHWM)" MB 10
    figure 'Supervisor: growth after the first 100,000' "$(calculate "$(resident_mb "$pid" VmRSS) - $early")" MB 0.25
    sleep 0.5
    before=$(cpu_ms "$pid")
    sleep 2
    figure 'Supervisor: CPU in 2 idle seconds' "$(calculate "$(cpu_ms "$pid") - $before")" ms 0
    exec {requests}>&-
    wait "$pid"
}

# scaling LABEL LINE: the time that a shell line takes with a copy for each core, over its time alone. $i numbers them.
scaling() {
    local round copies status micros

    for ((round = 1; round <= ${rounds:-3}; round++)); do
        for copies in 1 "$(nproc)"; do
            rm -rf copy-*
            read -r status micros _ < <("$timer" "$work/out" "$work/err" "$pegg" --allow-read "$load" -- \
                sh -c "for i in \$(seq $copies); do $2 || kill \$\$ & done; wait" "$load")
            ((status == 0)) || fail "$2 exited $status: $(<"$work/err")"
            echo "${1// /-} copies-$copies $round $micros" >>"$work/samples"
        done
    done
    rm -rf copy-*
    figure "One for each core at once, over one alone: $1" "$(middle "${1// /-}" "copies-$(nproc)" copies-1)" ×
}

# shellcheck disable=SC2016 # The lines are expanded when they run.
figures_scaling() {
    enter_input 8k
    scaling searches 'grep -rl FIXME .'
    scaling 'static opens' '"$0" open README.md'
    enter_input archive
    scaling unpacking '{ mkdir copy-$i && tar --no-same-owner -xf release.tar -C copy-$i; }'
}

# growth LABEL NAME NOTHING QUARTER WHOLE: three lines, which work on no items, on a quarter of them and on all.
growth() {
    local size lines=("${@:3}") costs=() runners=(native pegg)

    for size in 0 1 2; do
        measure "$2/$size" "${lines[size]}" 300
        costs+=("$(middle "$2/$size" pegg)")
    done
    figure "$1: a quarter of the size" "$(middle "$2/1" pegg native)" '× native'
    figure "$1: cost for each at the whole size, over that at a quarter" \
        "$(calculate "(${costs[2]} - ${costs[0]}) / (${costs[1]} - ${costs[0]}) / 4")" × 1.5
}

# shellcheck disable=SC2016 # The lines are expanded when they run.
figures_growth() {
    enter_input deep
    growth 'A walk of 600 levels' levels 'find README.md' 'find quarter -name "*.txt"' 'find whole -name "*.txt"'
    enter_input empty
    pegg_option=--no-network \
        growth '4,000 UDP sockets' sockets '"$load" udp 0' '"$load" udp 1000' '"$load" udp 4000'
}

# Times a subcommand, which must succeed, and prints the median in milliseconds.
time_subcommand() {
    local round status micros

    for ((round = 1; round <= ${rounds:-$1}; round++)); do
        read -r status micros _ < <("$timer" "$work/out" "$work/err" "$pegg" "${@:2}")
        ((status == 0)) || fail "pegg-run $2 exited $status: $(<"$work/err")"
        echo "$2 alone $round $micros" >>"$work/samples"
    done
    calculate "$(middle "$2" alone) / 1000"
}

figures_check() {
    enter_input 8k
    figure 'pegg-run check, one file' "$(time_subcommand 31 check read_file README.md)" ms
}

figures_trace() {
    run_program ledger_gen "$work/ledger.jsonl"
    figure 'Ledger: CPU to write one event' "$(printed decisions "\$3 + \$9")" µs
    figure 'pegg-run trace, a million events' "$(time_subcommand 3 trace "$work/ledger.jsonl")" ms 2000
    figure 'pegg-run trace: peak resident' \
        "$("$timer" "$work/out" "$work/err" "$pegg" trace "$work/ledger.jsonl" | awk '{ print $3 * 1024 / 1e6 }')" MB 50
    rm "$work/ledger.jsonl"
}

figures_policy() {
    local action

    run_program policy
    for action in read exec connect mcp; do
        figure "Policy: one decision under 1,000 rules, $action" "$(printed "^$action " "\$3")" µs 10
    done
}

figures_hidden() {
    run_program hidden
    figure 'Hidden-file check, in a short run' "$(printed 'short run' "\$(NF - 1)")" µs
    figure 'Hidden-file check, in a long run' "$(printed 'long run' "\$(NF - 1)")" µs
}

figures_mcp() {
    run_program mcp
    figure 'MCP proxy: added to a small call' "$(printed ^added "\$2")" µs 100
    figure 'MCP proxy: growth over 100,000 calls' "$(printed ^resident "(\$7 - \$2) * 1024 / 1e6")" MB 0.25
}
