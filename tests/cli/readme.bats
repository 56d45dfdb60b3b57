# The README's commands work, and the manual's links lead somewhere.
# shellcheck disable=SC2016 # PHP and sed in single quotes

load lib/common

# Prints the commands that follow a "$ " prompt in the README's console blocks.
readme_commands() {
    sed -n '/^```console$/,/^```$/p' "$ROOT/README.md" |
        sed -n '/^\$ /{:more; /\\$/{N; b more}; s/\\\n//g; s/^\$ \(sudo \)\?//p}'
}

# Sets FPM_PID to a PHP process whose children are at work, as a pool's are.
start_pool() {
    start_ready php -r 'function serve() { while (true) usleep(1000); }
        pcntl_fork() or serve();
        pcntl_fork() or serve();
        echo "ready\n";
        pcntl_wait($status);'
    export FPM_PID=$PID
}

@test "the README's commands run as shown" {
    echo '<?php function nap() { usleep(1000); } nap();' >script.php
    xhstack run -o before.xhprof -- php script.php
    xhstack run -o after.xhprof -- php script.php
    start_pool
    start_redis
    export PID

    mapfile -t commands < <(readme_commands)
    ((${#commands[@]} >= 5))
    for command in "${commands[@]}"; do
        echo "\$ $command"
        bash -eo pipefail -c "${command//'$(pidof redis-server)'/$PID}"
    done
}

# Prints the anchor of each heading in a Markdown file.
anchors_in() {
    sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

@test "every link between the pages of the manual leads to a file and a heading" {
    broken=()
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while IFS='#' read -r path anchor; do
            target=${path:+${page%/*}/$path}
            target=${target:-$page}
            [[ -e $target ]] && { [[ -z $anchor ]] || anchors_in "$target" | grep -qxF -- "$anchor"; } ||
                broken+=("${page##*/}: $path${anchor:+#$anchor}")
        done < <(grep -oP '\]\(\K(?!https?:)[^) ]+' "$page")
    done
    assert_equal "${broken[*]}" ''
}
