#!/usr/bin/env bash
# What undo costs, for scripts/bench: the same work with it and with --no-undo.
# shellcheck disable=SC2016,SC2154 # Lines are expanded when they run; variables are shared with scripts/bench.

# sample NAME RUNNER ROUND COMMAND...: times a command, which must succeed.
sample() {
    local status micros

    read -r status micros _ < <("$timer" "$work/out" "$work/err" "${@:4}")
    ((status == 0)) || fail "${*:4} exited $status: $(<"$work/err")"
    echo "$1 $2 $3 $micros" >>"$work/samples"
}

# with_and_without NAME ROUNDS BEFORE COMMAND...: the two take turns to go first. BEFORE runs natively, untimed.
with_and_without() {
    local round turn options=(--no-undo --) ways=(no-undo undo)

    eval "$3"
    sample warm-up undo 1 "$pegg" -- "${@:4}"
    for ((round = 1; round <= ${rounds:-$2}; round++)); do
        for turn in $((round % 2)) $((1 - round % 2)); do
            eval "$3"
            sample "$1" "${ways[turn]}" "$round" "$pegg" "${options[@]:turn}" "${@:4}"
        done
    done
}

# undo_ratio LABEL LIMIT NAME ROUNDS BEFORE COMMAND...
undo_ratio() {
    with_and_without "${@:3}"
    figure "Undo, over --no-undo: $1" "$(middle "$3" undo no-undo)" × "$2"
}

# undo_edit INPUT COUNT
undo_edit() {
    enter_input "$1"
    with_and_without "edit-$1" 101 add_root_files sh -c 'echo more >>README.md'
    add_root_files
    figure "Undo: added to one edit among $2 files" \
        "$(calculate "($(middle "edit-$1" undo) - $(middle "edit-$1" no-undo)) / 1000")" ms 1
}

# The tree has ignored files, which a confined rm would not see. It is checked against the archive at the end.
undo_removal() {
    local round

    enter_input archive
    rm -rf release-1.0 copy-1
    tar --no-same-owner -xf release.tar
    for ((round = 1; round <= ${rounds:-3}; round++)); do
        sample warm-up undo 1 "$pegg" --policy-mode bypassPermissions -- rm -r release-1.0
        sample restore undo "$round" "$pegg" undo
        sample restore cp "$round" cp -a release-1.0 copy-1
        rm -r copy-1
    done
    tar --compare -f release.tar | { ! grep -Ev '[UG]id differs'; } >&2 || fail 'undo did not restore the files'
    rm -r release-1.0
    figure 'Undo of 10,000 removed files, over cp -a of them' "$(middle restore undo cp)" × 1.5
}

undo_size() {
    local run

    enter_input ten
    rm -rf "$HOME/.pegg/undo"
    for run in {1..1000}; do
        "$pegg" -- sh -c "echo $run >>README.md"
    done
    add_root_files
    figure 'Undo: disk used by 1,000 runs that each edit a small file' \
        "$(du -sB1 "$HOME/.pegg/undo" | awk '{ print $1 / 1e6 }')" MB 20
}

figures_undo() {
    enter_input branches
    undo_ratio true 1.03 undo-true 101 '' /bin/true
    undo_ratio 'git status' 1.03 undo-status 51 '' git status
    undo_ratio 'git switch of 1,000 files' 1.15 undo-switch 5 'git switch --quiet main' git switch --quiet other
    undo_edit ten 10
    undo_edit 300k 300,000
    enter_input c
    undo_ratio make 1.03 undo-make 3 'rm -f app src/*.[od]' make -j2
    enter_input tarballs
    undo_ratio 'npm ci' 1.03 undo-npm 3 'rm -rf node_modules' npm ci --offline --no-audit --no-fund
    undo_removal
    undo_size
}
