# Fish completion for pegg-run. Options, and the names of their values, come from its --help.

function __pegg_run_value -a name prefix
    set -l current (string sub -s (math (string length -- "$prefix") + 1) -- (commandline -ct))
    switch $name
        case DIR
            __fish_complete_directories "$current"
        case FILE PATH
            __fish_complete_path "$current"
        case COMMAND LINE PREFIX
            complete -C "$current"
        case 'NAME[=VALUE]' NAME@HOST
            set --names --export
        case MODE
            printf '%s\n' default plan acceptEdits ci dontAsk bypassPermissions
        case TIME
            printf '%s\n' 10m 1h 1d
        case AGENT
            printf '%s\n' explorer planner
    end | string replace -r '^' -- "$prefix"
end

# Completes the sandboxed command, of which these words are typed.
function __pegg_run_command
    set -l line (string escape -- $argv) (commandline -ct)
    complete -C "$line"
end

function __pegg_run
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l subcommands setup changes undo sessions mcp check trace grants trust decisions doctor
    set -l subcommand
    set -l i 2
    set -l operands 0

    if contains -- "$words[2]" $subcommands
        set subcommand $words[2]
        set i 3
    end
    set -l program (string replace -r '^~' -- $HOME $words[1])
    command -q $program; or return
    # Each is NAME, VALUE and description, with tabs between.
    set -l options (command $program $subcommand --help | string replace -rf '^  (-[-a-z]+) (\S*) +' '$1\t$2\t')

    while test $i -le (count $words)
        set -l word $words[$i]
        set -l value (string match -r -- '^'(string escape --style=regex -- $word)'\t(\S+)' $options)[2]
        set i (math $i + 1)
        if test "$word" = --; and contains -- "$subcommand" '' mcp
            __pegg_run_command $words[$i..]
            return
        else if test -n "$value"
            if test $i -gt (count $words)
                __pegg_run_value $value
                return
            end
            set i (math $i + 1)
        else if string match -qv -- '-*' $word
            if test -z "$subcommand"
                __pegg_run_command $word $words[$i..]
                return
            end
            set operands (math $operands + 1)
        end
    end

    switch "$subcommand:$operands:$current"
        case '*:*:--*=*'
            set -l name (string split -f1 = -- $current)
            __pegg_run_value "$(string match -- $name\t'*' $options | string split -f2 \t)" $name=
        case '*:*:-*'
            string replace -r '\t\S*\t' \t -- $options
        case ':*'
            test $i -eq 2; and printf '%s\tsubcommand\n' $subcommands
            __pegg_run_command
        case 'check:0:*'
            printf '%s\n' read_file write_file edit_file delete_file shell network mcp_tool plugin_tool unknown
        case 'check:1:*' 'trace:0:*'
            __pegg_run_value FILE
        case 'setup:0:*'
            printf '%s\n' claude codex gemini opencode
        case 'grants:0:*'
            printf '%s\n' add remove
        case 'sessions:0:*'
            echo stop
        case 'decisions:0:*'
            printf '%s\n' forget clear
    end
end

complete -c pegg-run -f -a '(__pegg_run)'
