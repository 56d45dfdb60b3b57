# --help, and the manual page and completions that are made from it.
# shellcheck disable=SC2016 # Zsh in single quotes

load lib/common

SUBCOMMANDS=(dump record top watch heap run report diff convert push)

# Prints the long options in a subcommand's help, and fails if there are none.
options_of() {
    xhstack "$1" --help | awk '/^  -., --/ { print $2 } /^      --/ { print $1 }' | grep .
}

# bash_offers WORD...: what Bash offers for the last word.
bash_offers() {
    COMP_WORDS=(xhstack "$@") COMP_CWORD=$#
    source "$ROOT/completions/xhstack.bash"
    # Bash ignores a completion function's status too.
    _xhstack xhstack "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo " ${COMPREPLY[*]} "
}

# zsh_offers LINE: what an interactive Zsh shows when asked to list the choices for that line.
zsh_offers() {
    cat >.zshrc <<ZSH
fpath=("$ROOT/completions" \$fpath)
autoload compinit && compinit -u
COLUMNS=200 LINES=500 LISTMAX=10000
list-and-leave() { zle list-choices; BUFFER=exit; zle accept-line }
zle -N list-and-leave
bindkey '^T' list-and-leave
PS1='ready> '
ZSH
    ZDOTDIR=$PWD TERM=vt100 timeout 60 zsh -fc '
        zmodload zsh/zpty
        zpty shell zsh -di
        zpty -r shell shown "*ready>*"
        zpty -wn shell "$1"$'\''\C-T'\''
        zpty -r shell' zsh "$1" | tr -d '\0'
}

@test "xhstack --help lists every subcommand" {
    run -0 xhstack --help
    assert_equal "$(sed -nE '/^Subcommands:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$output" | xargs)" "${SUBCOMMANDS[*]}"
}

@test "every subcommand's help has an example of it" {
    for subcommand in "${SUBCOMMANDS[@]}"; do
        run -0 xhstack "$subcommand" --help
        assert_contains "${output#*$'\nExamples:\n'}" "xhstack $subcommand "
        assert_contains "$output" $'\nExamples:\n'
    done
}

@test "the manual page has every option, and groff formats it without a warning" {
    "$ROOT/scripts/manual" >xhstack.1
    run -0 groff -man -ww -z xhstack.1
    assert_equal "$output" ''

    groff -man -Tascii -P-cbou xhstack.1 >manual.txt
    for subcommand in "${SUBCOMMANDS[@]}"; do
        section=$(sed -n "/^   xhstack $subcommand\$/,/Examples:/p" manual.txt)
        options=$(options_of "$subcommand")
        for option in $options; do
            assert_matches "$section" $'\n'"       (-., )?${option}[[:space:]]"
        done
    done
}

@test "Bash completes every subcommand and option" {
    assert_equal "$(bash_offers '')" " ${SUBCOMMANDS[*]} "
    for subcommand in "${SUBCOMMANDS[@]}"; do
        assert_equal "$(bash_offers "$subcommand" --)" " $(options_of "$subcommand" | xargs) "
    done
}

@test "Bash completes values, process ids, files and commands" {
    touch saved.folded
    assert_equal "$(bash_offers dump --format j)" ' json '
    assert_equal "$(bash_offers 812 --format = j)" ' json '
    assert_contains "$(bash_offers record -p '')" " $$ "
    assert_contains "$(bash_offers $$)" " $$ "
    assert_equal "$(bash_offers record -n '')" '  '
    assert_equal "$(bash_offers report sa)" ' saved.folded '
    assert_contains "$(bash_offers run -- ph)" ' php '
}

@test "Zsh completes every subcommand and option" {
    offered=$(zsh_offers 'xhstack ')
    for subcommand in "${SUBCOMMANDS[@]}"; do
        assert_matches "$offered" "$subcommand +-- "
        offered_options=$(zsh_offers "xhstack $subcommand --")
        options=$(options_of "$subcommand")
        for option in $options; do
            assert_contains "$offered_options" "$option"
        done
    done
}

@test "Zsh completes values and files" {
    touch one.folded two.folded
    assert_matches "$(zsh_offers 'xhstack dump --format ')" 'gstack.*json.*text'
    assert_matches "$(zsh_offers 'xhstack report ')" 'one.folded.*two.folded'
}

@test "Bash completes the names of processes, cgroups and core files" {
    name=x$$-$RANDOM
    cp "$(command -v sleep)" "$name"
    start "./$name" 600
    eventually grep -qx "$name" "/proc/$PID/comm"
    mkdir service
    touch core.1 server.log
    assert_equal "$(bash_offers top --process "x$$-")" " $name "
    assert_equal "$(bash_offers record --cgroup se)" ' service '
    assert_equal "$(bash_offers core)" ' core.1 '
    assert_equal "$(bash_offers dump core)" ' core.1 '
}
