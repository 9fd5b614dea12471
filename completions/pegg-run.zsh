#compdef pegg-run
# Zsh completion for pegg-run. Options, and the names of their values, come from its --help.

local program=${(Q)words[1]/#\~/$HOME} subcommand line name value
local -a match mbegin mend specs subcommands=(
    'changes:list recent runs, or what one changed'
    'undo:put back what a run changed'
    'sessions:list sessions, or end one'
    'mcp:run an MCP server behind the policy'
    'check:say what would be decided, and by which rule'
    'trace:summarise a ledger'
    "grants:keep grants for this workspace's runs"
    "trust:show, then accept, this workspace's config"
    'decisions:list or drop remembered decisions'
    'setup:sandbox what a coding agent runs'
    'doctor:say what this kernel offers'
)
local -A actions=(
    DIR '_files -/'
    FILE _files
    PATH _files
    COMMAND _cmdstring
    LINE _cmdstring
    PREFIX _cmdstring
    'NAME[=VALUE]' '_parameters -g "*export*"'
    NAME@HOST '_parameters -g "*export*" -S @'
    MODE '(default plan acceptEdits ci dontAsk bypassPermissions)'
    TIME '(10m 1h 1d)'
    AGENT '(explorer planner)'
)

if ((CURRENT > 2 && ${${(@)subcommands%%:*}[(Ie)$words[2]]})); then
    subcommand=$words[2]
    shift words
    ((CURRENT--))
fi

for line in ${(f)"$($program $subcommand --help 2>/dev/null)"}; do
    [[ $line == (#b)'  '(-[-a-z]##)(' '[^ ]##|)'  '' '#(*) ]] || continue
    name=$match[1] value=${match[2]# }
    [[ -n $value && $name == --* ]] && name+='='
    specs+=("*${name}[${${match[3]//:/\\:}//\]/\\]}]${value:+:${value//:/\\:}:${actions[$value]:- }}")
done

# The sandboxed command starts after "--" or, in a run, at the first word that is neither an option nor its value.
if [[ $subcommand == (|mcp) ]]; then
    local -i i
    for ((i = 2; i < CURRENT; i++)); do
        if [[ $words[i] == -- ]]; then
            compset -n $((i + 1))
        elif [[ $words[i] == -* ]]; then
            [[ -n ${specs[(r)\*${(b)words[i]}(=|)\[*\]:*]} ]] && ((i++))
            continue
        elif [[ -z $subcommand ]]; then
            compset -n $i
        else
            continue
        fi
        _normal
        return
    done
fi

case $subcommand in
'')
    if [[ $PREFIX != -* ]]; then
        ((CURRENT == 2)) && _describe subcommand subcommands
        specs+=('1:command:_command_names -e')
    fi
    ;;
changes | undo) specs+=('1:run or step: ') ;;
mcp) specs+=('1:server name: ') ;;
check)
    specs+=('1:kind:(read_file write_file edit_file delete_file shell network mcp_tool plugin_tool unknown)')
    specs+=('2:target:_files')
    ;;
trace) specs+=('1:ledger:_files') ;;
setup) specs+=('1:agent:(claude codex gemini opencode)') ;;
grants) specs+=('1:action:(add remove)') ;;
sessions) specs+=('1:action:(stop)' '2:session: ') ;;
decisions) specs+=('1:action:(forget clear)') ;;
esac
_arguments $specs
