#!/usr/bin/env bash
# How many system calls the supervisor makes for each operation, for scripts/bench. See docs/performance.md.
# shellcheck disable=SC2016,SC2034,SC2154 # Lines are expanded when they run; variables are shared with scripts/bench.

readonly calls_for_a_read=6 calls_for_a_write=12

# traced RUNNER LINE BEFORE AFTER STRACE-OPTION...: leaves a file for each thread in $work/trace. On one core nothing
# spins, and strace slows the run much less, so that timers fire less often.
traced() {
    local words status=0 core

    core=$(awk -F '[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    eval "words=($2); $3"
    set_prefix "$1"
    rm -rf "$work/trace"
    mkdir "$work/trace"
    taskset --cpu-list "$core" strace -ff -qq -e signal=none -o "$work/trace/thread" "${@:5}" "${prefix[@]}" "${words[@]}" \
        </dev/null >"$work/out" 2>"$work/err" || status=$?
    ((status == 0)) || fail "$2 exited $status under strace and $1: $(head -n 4 "$work/err")"
    { cat "$work/out" && eval "$4"; } | LC_ALL=C sort >"$work/$1.result"
}

# count_calls LINE [BEFORE [AFTER]]: sets $all, and $own to those beyond the transport. strace lets go of a process
# when it starts another program, so it follows pegg-run's threads and helpers and not the command.
count_calls() {
    traced pegg "$1" "${2-}" "${3-}" -b execve -s 64 -e verbose=sendmsg,ioctl
    read -r all own < <(awk -f "$root/tests/bench/calls.awk" "$work"/trace/*)
}

# Sets $reads and $writes to what the command does natively.
count_operations() {
    traced native "$1" "${2-}" "${3-}" --seccomp-bpf --successful-only -s 0 -e trace=%file
    read -r reads writes < <(awk '
        /^open/ && !/O_CREAT|O_DIRECTORY|O_PATH/ { reads++ }
        /^open.*O_CREAT|^(creat|mkdir|link|symlink|rename|unlink|rmdir)/ { writes++ }
        END { print reads + 0, writes + 0 }' "$work"/trace/*)
}

# calls LABEL LINE [BEFORE [AFTER]]: the limit is the mean of the limits of the command's operations.
calls() {
    local all own reads writes limit

    count_operations "${@:2}"
    count_calls "${@:2}"
    cmp -s "$work/native.result" "$work/pegg.result" || { echo "$2 differs under pegg" >&2 && exit_status=1; }
    limit=$((calls_for_a_read * reads + calls_for_a_write * writes))
    printf -v limit %.1f "$(calculate "$limit / ($reads + $writes)")"
    figure "System calls for each $1 ($reads reads, $writes creates and removals)" \
        "$(calculate "($own - $calls_to_start) / ($reads + $writes)")" calls "${limit%.0}"
}

figures_calls() {
    local all own calls_to_start

    enter_input packages
    count_calls /bin/true
    count_calls /bin/true
    calls_to_start=$own
    figure 'System calls for `true`, in all' "$all" calls
    calls 'read: grep -r' 'grep -rn TODO packages/date-fns'
    calls 'read: rg' 'rg -n TODO packages/date-fns'
    calls 'read: tar -c' 'sh -c "tar --create packages/eslint packages/ramda | cksum"'
    tar --create --file packages.tar packages/eslint packages/ramda
    calls 'create: tar -x --touch' 'tar --touch --no-same-owner -xf packages.tar -C copy' 'rm -rf copy; mkdir copy' \
        'list_files copy'
    calls 'create: tar -x, which also sets its times' 'tar --no-same-owner -xf packages.tar -C copy' \
        'rm -rf copy; mkdir copy' 'list_files copy'
    rm packages.tar
    calls 'removal: rm -r of what a run made' 'rm -r copy' 'rm -rf copy; "$pegg" -- cp -r packages/date-fns copy' ls
    pegg_option=--allow-delete=copy \
        calls 'removal: rm -r of your files' 'rm -r copy' 'cp -r packages/date-fns copy' ls
    calls 'operation: cp -r' 'cp -r packages/date-fns copy' 'rm -rf copy' 'list_files copy; rm -r copy'
    calls 'operation: git switch' 'git switch --quiet other' 'git switch --quiet --force main' \
        'git status --short --branch; git switch --quiet main'
    enter_input installed
    calls 'removal: rm -rf node_modules' 'rm -rf node_modules' \
        'rm -rf node_modules; mkdir node_modules; cp -a "$HOME"/installed.modules/[e-r]* node_modules' ls
}
