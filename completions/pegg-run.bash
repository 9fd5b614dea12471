#!/usr/bin/env bash
# Bash completion for pegg-run. Options, and the names of their values, come from its --help.

_pegg_run_reply() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
    [[ $1 != -[fd] ]] || compopt -o filenames 2>/dev/null
}

_pegg_run_value() {
    case $1 in
    DIR) _pegg_run_reply -d ;;
    FILE | PATH) _pegg_run_reply -f ;;
    COMMAND | LINE | PREFIX) _pegg_run_reply -c ;;
    'NAME[=VALUE]' | NAME@HOST) _pegg_run_reply -e ;;
    MODE) _pegg_run_reply -W 'default plan acceptEdits ci dontAsk bypassPermissions' ;;
    TIME) _pegg_run_reply -W '10m 1h 1d' ;;
    AGENT) _pegg_run_reply -W 'explorer planner' ;;
    esac
}

# Completes the sandboxed command, which starts at this word.
_pegg_run_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _pegg_run_reply -c
    else
        _pegg_run_reply -f
    fi
}

_pegg_run() {
    local current=${COMP_WORDS[COMP_CWORD]} subcommands='setup changes undo sessions mcp check trace grants trust decisions doctor'
    local subcommand='' i=1 operands=0 line word pattern='^  (-[-a-z]+)( ([^ ]+))?'
    local -A values=()

    COMPREPLY=()
    if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
        subcommand=${COMP_WORDS[i++]}
    fi
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] && values[${BASH_REMATCH[1]}]=${BASH_REMATCH[3]}
    done < <("${COMP_WORDS[0]/#\~/$HOME}" ${subcommand:+"$subcommand"} --help 2>/dev/null)

    # Bash makes words of the = and : in --env=A=b and host:443.
    for (( ; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- && $subcommand == @(|mcp) ]]; then
            _pegg_run_command $((i + 1))
            return
        elif [[ $word == -* && ${values[$word]-} ]]; then
            [[ ${COMP_WORDS[++i]} == = ]] && ((i++))
            if ((i >= COMP_CWORD)); then
                current=${current#=}
                _pegg_run_value "${values[$word]}"
                return 0
            fi
        elif [[ $word == [=:] ]]; then
            ((++i < COMP_CWORD)) || return 0
        elif [[ $word != -* && ! $subcommand ]]; then
            _pegg_run_command "$i"
            return
        elif [[ $word != -* ]]; then
            ((operands++))
        fi
    done

    case $subcommand:$operands:$current in
    *:*:-*) _pegg_run_reply -W "${!values[*]}" ;;
    :*)
        _pegg_run_command "$i"
        ((i > 1)) || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$subcommands" -- "$current")
        ;;
    check:0:*)
        _pegg_run_reply -W 'read_file write_file edit_file delete_file shell network mcp_tool plugin_tool unknown'
        ;;
    check:1:* | trace:0:*) _pegg_run_reply -f ;;
    setup:0:*) _pegg_run_reply -W 'claude codex gemini opencode' ;;
    grants:0:*) _pegg_run_reply -W 'add remove' ;;
    sessions:0:*) _pegg_run_reply -W stop ;;
    decisions:0:*) _pegg_run_reply -W 'forget clear' ;;
    esac
    return 0
}

complete -F _pegg_run pegg-run
