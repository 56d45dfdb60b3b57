# Bash completion for xhstack. Subcommands, options and their values come from --help.
# shellcheck shell=bash

_xhstack_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word")
}

_xhstack_offer_pids() {
    local pids=(/proc/[0-9]*)
    _xhstack_offer -W "${pids[*]#/proc/}"
}

# Not through compgen -W, which would expand whatever a process calls itself.
_xhstack_offer_programs() {
    local name
    while IFS= read -r name; do
        [[ $name != "$word"* ]] || COMPREPLY+=("$(printf %q "$name")")
    done < <(sort -u <(cat /proc/[0-9]*/comm 2>/dev/null))
}

_xhstack_offer_cgroups() {
    local word=${word:-/sys/fs/cgroup/}
    compopt -o filenames 2>/dev/null
    _xhstack_offer -d
}

_xhstack_offer_files() {
    compopt -o filenames 2>/dev/null
    _xhstack_offer -f
}

# Prints a line for each spelling of each option: the option, then what it takes, if anything.
_xhstack_options() {
    "$1" help "$2" 2>/dev/null |
        sed -nE 's/^  (-.), (--[^ ]+)( [^ ]+)?.*/\1\3\n\2\3/p; s/^ {6}(--[^ ]+( [^ ]+)?).*/\1/p'
}

_xhstack() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 subcommand=${COMP_WORDS[1]} options takes
    COMPREPLY=()
    if ((COMP_CWORD == 1)) && [[ $word != [-0-9]* ]]; then
        _xhstack_offer -W "$("$program" --help | sed -nE '/^Subcommands:/,/^$/s/^  ([a-z]+) .*/\1/p')"
        ((${#COMPREPLY[@]})) || _xhstack_offer_files
        return
    fi
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        if [[ $previous == -- ]]; then _xhstack_offer -c; else _xhstack_offer_files; fi
        return
    fi

    [[ $subcommand != [-0-9]* ]] || subcommand=dump
    # Bash splits --format=json into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    options=$(_xhstack_options "$program" "$subcommand")
    takes=$(awk -v option="$previous" '$1 == option { print $2 }' <<<"$options")
    case $takes:$word in
    *'|'*:*) _xhstack_offer -W "${takes//|/ }" ;;
    PID*:*) _xhstack_offer_pids ;;
    NAME:*) [[ $previous != --process ]] || _xhstack_offer_programs ;;
    PATH:*) if [[ $previous == --cgroup ]]; then _xhstack_offer_cgroups; else _xhstack_offer_files; fi ;;
    FILE*:* | DIR*:* | FOLDER*:* | OUT*:*) _xhstack_offer_files ;;
    ?*:*) ;;
    :-*) _xhstack_offer -W "$(cut -d ' ' -f 1 <<<"$options")" ;;
    *)
        [[ $options != *'--pid PID'* ]] || _xhstack_offer_pids
        [[ $options == *'--pid PID'* && $options != *'--core FILE'* ]] || _xhstack_offer_files
        ;;
    esac
}

complete -F _xhstack xhstack
