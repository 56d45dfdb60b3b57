#!/usr/bin/env bash
# Reading PHP from outside: what a sample costs xhstack and a real site, and whether it is right.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"

HELPERS=$ROOT/bench/php
SOCKET=$SCRATCH/fpm.sock

# start_split DEPTH STEPS: starts a PHP script that splits its time 3 to 1 between two functions.
start_split() {
    start php -n "$ROOT/tests/data/php/split.php" "$@" >"$SCRATCH/split.log"
    wait_until grep -q ready "$SCRATCH/split.log"
}

# cpu_seconds RATE ROUNDS: prints the CPU time that xhstack takes to record that script.
cpu_seconds() {
    local TIMEFORMAT='%3U + %3S'
    calc "$({ time "$XHSTACK" record -p "$STARTED" --frames php -r "$1" -n "$2" \
        -o "$SCRATCH/cost.folded" 2>/dev/null; } 2>&1)"
}

# sample RATE ROUNDS: prints the CPU seconds of one sample, without xhstack's start-up.
sample() {
    calc "($(cpu_seconds "$1" "$2") - $(cpu_seconds "$1" 1)) / ($2 - 1)"
}

small_read() {
    "$XHSTACK_BUILD/tests/targets/php/small-reads" "$@"
}

# share PATTERN FOLDED_FILE: the percentage of samples whose chain matches.
share() {
    awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF } END { print 100 * some / all }' "$2"
}

measure_cost() {
    heading 'A sample of 40 PHP frames, with --frames php'
    start_split 40 1000
    race --reported 3 small_read 'small_read sleep' 'sample max 50000' 'sample 1000 2000' 'sample 99 400'
    local read=${BEST[small_read]}
    compare "xhstack's CPU, back to back" "${BEST[sample max 50000]}" 'a small read' "$read" s '<= 25'
    compare 'at 1,000 Hz, with waking up' "${BEST[sample 1000 2000]}" 'a small read' "$read" s '<= 25'
    compare 'at 99 Hz, with waking up' "${BEST[sample 99 400]}" 'a small read' "$read" s '<= 25'
    compare 'a sleep of 10 ms, and nothing else' "${BEST[small_read sleep]}" 'a small read' "$read" s
    note 'a small read is one process_vm_readv of 64 bytes, in a loop'
    stop "$STARTED"
}

measure_shares() {
    local steps frames
    heading 'Work split 3 to 1: points by which the larger share misses 75 %'
    for steps in 100 10000; do
        start_split 4 "$steps"
        for frames in php all; do
            "$XHSTACK" record -p "$STARTED" --frames "$frames" -r 2000 -n 6000 \
                -o "$SCRATCH/split.folded" 2>/dev/null
            grep -E ';(heavy|light)' "$SCRATCH/split.folded" >"$SCRATCH/work.folded"
            figure "--frames $frames, turns of $steps steps or so" \
                "sqrt(($(share ';heavy' "$SCRATCH/work.folded") - 75) ^ 2)" '' '<= 3'
        done
        stop "$STARTED"
    done
}

# start_wiki [POOL_SETTING...]: starts a PHP-FPM pool of one worker, and warms it up.
start_wiki() {
    printf '%s\n' '[global]' "error_log = $SCRATCH/fpm.log" '[www]' "listen = $SOCKET" 'pm = static' \
        'pm.max_children = 1' 'php_admin_value[opcache.file_update_protection] = 0' "$@" \
        >"$SCRATCH/fpm.conf"
    start "/usr/sbin/php-fpm$(php -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')" \
        --nodaemonize --allow-to-run-as-root --fpm-config "$SCRATCH/fpm.conf"
    MASTER=$STARTED
    wait_until test -S "$SOCKET"
    load 3
}

# load SECONDS [RECORDER_PID]: requests the main page for that long; see php/load.php.
load() {
    php "$HELPERS/load.php" "$SOCKET" "$WIKI" "$@"
}

# start_recorder RATE: records the pool until `stop`, and then writes wiki.folded.
start_recorder() {
    start "$XHSTACK" record -p "$MASTER" --children --frames php --no-idle -r "$1" \
        -o "$SCRATCH/wiki.folded" 2>/dev/null
}

measure_wiki() {
    local loss error
    heading 'MediaWiki under PHP-FPM, recorded at 99 Hz with --frames php'
    start_wiki
    start_recorder 99
    read -r loss error < <(load 45 "$STARTED")
    stop "$STARTED"
    figure 'throughput lost' "$loss" % '< 1'
    note "standard error $error %; each recorded request against its two unrecorded neighbours"
    figure 'samples that failed' "$(share '^.truncated' "$SCRATCH/wiki.folded")" % '< 1'
    stop "$MASTER"
}

measure_agreement() {
    local shared self_gap gap
    heading 'MediaWiki, as xhstack and Excimer see the same requests'
    start_wiki "php_admin_value[auto_prepend_file] = $HELPERS/excimer.php" \
        "env[EXCIMER_LOG] = $SCRATCH/excimer.folded"
    rm "$SCRATCH/excimer.folded"
    start_recorder 997
    load 20
    stop "$STARTED"
    read -r shared self_gap gap < <(php "$HELPERS/agreement.php" "$SCRATCH"/{wiki,excimer}.folded)
    figure "of its top 10 by self time, in our top 20" "$shared" ''
    figure 'widest gap in their self shares' "$self_gap" points '<= 3'
    figure 'widest gap in its top 50 inclusive shares' "$gap" points '<= 3'
    stop "$MASTER"
}

measure_cost
measure_shares
WIKI=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
measure_wiki
measure_agreement
