# Prints what an interactive zsh offers when Tab is pressed after each line of stdin, one line of words for each.
#
#   zsh -f complete.zsh FOLDER-WITH-_pegg-run

zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; PS1=; unsetopt auto_list beep"
# Completers hand their matches to compadd; a call with -O, -A or -D only filters.
zpty -w shell 'compadd() {
    local -a found
    [[ -n ${@[(r)-[OAD]]} ]] || builtin compadd -O found "$@"
    offered+=($found)
    builtin compadd "$@"
}
offer() { offered=(); zle complete-word; BUFFER=; print -r -- "<<"$offered">>" }
zle -N offer; bindkey "^I" offer; print READY$((1 + 1))'
zpty -r shell reply '*READY2*'

while IFS= read -r line; do
    zpty -wn shell "$line"$'\t'
    zpty -r shell reply '*<<*>>*'
    print -r -- ${${reply##*<<}%%>>*}
done
zpty -d shell
