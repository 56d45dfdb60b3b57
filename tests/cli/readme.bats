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

# Serves a page with the settings in the README's ini block. Sets SITE to its address, and RUNS to
# the folder that takes the place of the README's.
start_site() {
    RUNS=$PWD/runs
    mkdir "$RUNS"
    sed -n '/^```ini$/,/^```$/{/^```/!p}' "$ROOT/README.md" | sed "s|/var/lib/xhprof|$RUNS|" >site.ini
    echo '<?php function render() { echo "A page"; } render();' >index.php
    start php -n -c site.ini -d "extension_dir=$BUILD" -S 127.0.0.1:0 index.php
    eventually grep -q started "$LOG"
    SITE=$(grep -o 'http://127[0-9.:]*' "$LOG")
    export no_proxy=127.0.0.1
}

# Runs one of the README's commands on the site that start_site serves, and on no other server.
run_on_site() {
    local command=${1//'http://localhost/'/$SITE/}
    assert_lacks "${command//"$SITE/"/}" ://
    echo "\$ $command"
    bash -eo pipefail -c "${command//'/var/lib/xhprof'/$RUNS}"
}

@test "the README's commands run as shown" {
    echo '<?php function nap() { usleep(1000); } nap();' >script.php
    xhstack run -o before.xhprof -- php script.php
    xhstack run -o after.xhprof -- php script.php
    start_site
    start_pool
    start_redis
    export PID

    mapfile -t commands < <(readme_commands)
    ((${#commands[@]} >= 5))
    for command in "${commands[@]}"; do
        run_on_site "${command//'$(pidof redis-server)'/$PID}"
    done
}

@test "the README's site settings profile the request with the token, and no other" {
    start_site
    assert_equal "$(curl -sS "$SITE/other")" 'A page'
    run_on_site "$(readme_commands | grep '^curl ')"

    run -0 xhstack report "$RUNS" --group-by path --format json
    assert_equal "$(jq -c '[.groups[].value]' <<<"$output")" '["/cart"]'
    assert_equal "$(jq '.groups[0].functions[] | select(.name == "render").calls' <<<"$output")" 1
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
