#!/usr/bin/env bash
# What a coding agent's call costs, and the options that it may have, for scripts/bench.
# shellcheck disable=SC2154 # Variables are shared with scripts/bench.

# added LABEL NAME RUNNER BASE [LIMIT]
added() {
    figure "$1" "$(calculate "($(middle "$2" "$3") - $(middle "$2" "$4")) / 1000")" ms "${@:5}"
}

time_agents() {
    local agent wrapping

    wrapping=$(<"$root/tests/e2e/hooks/claude_line.txt")
    printf '%s\n' '{"type":"session_meta"}' \
        '{"type":"turn_context","payload":{"sandbox_policy":{"type":"workspace-write"}}}' >"$HOME/rollout.jsonl"
    for agent in claude codex gemini opencode; do
        CLAUDE_LINE="${wrapping//@home@/$HOME} 'echo done' < /dev/null && pwd -P >| $work/claude-1f3a-cwd" \
            SHELL=/bin/bash CLAUDE_CODE_SESSION_ID=bench CLAUDE_PROJECT_DIR=$PWD PEGG_AGENT_FOLDER=$PWD \
            run_program agent "$agent" "${rounds:-101}"
        cat "$work/out" >>"$work/samples"
        added "After setup, hook and run: added to a call of $agent" "call-$agent" pegg native 8
        # These two start any hook with a shell, which takes as long as their native call does.
        if [[ $agent == @(codex|gemini) ]]; then
            figure "Of that, the shell that $agent starts for any hook" "$(calculate "$(middle "call-$agent" native) / 1000")" ms
        fi
    done
}

time_options() {
    local round name
    local -A options=([plain]='' [session]="--session bench --session-owner $$" [report]="--report $work/report"
        [limits]='--max-memory 4G --max-processes 256' [profile]='--profile claude')

    for ((round = 1; round <= ${rounds:-101}; round++)); do
        for name in "${!options[@]}"; do
            # shellcheck disable=SC2086 # The options are several words.
            sample options "$name" "$round" "$pegg" ${options[$name]} -- /bin/true
        done
    done
    "$pegg" sessions stop bench >/dev/null
    added 'Added to start-up: a later call in a session' options session plain
    added 'Added to start-up: --report' options report plain
    added 'Added to start-up: both limits' options limits plain
    added 'Added to start-up: a profile, with no key to lend' options profile plain
}

figures_agents() {
    enter_input 8k
    time_agents
    time_options
}
