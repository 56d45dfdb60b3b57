#!/usr/bin/env bash
# xhstack heap: how much it explains, whether it names the planted holder, and what it costs.
# shellcheck source=bench/lib.bash disable=SC2016 # PHP's own variables
source "$(dirname "$0")/lib.bash"

PHP=(php -d memory_limit=-1)

start_heap() {
    start "${PHP[@]}" -n "$ROOT/tests/data/php/heap.php" "$@" >"$SCRATCH/heap.log"
    wait_until grep -q ready "$SCRATCH/heap.log"
}

field() {
    jq -r "$1" "$SCRATCH/heap.json"
}

# judge WHAT PLANTED_HOLDER: reads the process that was started last, and ends it.
judge() {
    "$XHSTACK" heap "$STARTED" --format json >"$SCRATCH/heap.json"
    figure "$1: explained" "$(field '100 * .explained / .used')" % '>= 90'
    figure "$1: the planted holder's rank" \
        "$(field "[.holders[].path] | (index(\"$2\") // 999) + 1")" '' '== 1'
    stop "$STARTED"
}

measure_leaks() {
    heading 'Who holds a leak'
    start_heap static && judge 'static array' 'Logger::$lines'
    start_heap closures && judge closures "\$container->services['bus']->listeners"
    start_heap cache && judge cache "\$container->services['orders']->cache"
    start_heap cycles && judge cycles '(garbage cycles)'
}

measure_wiki() {
    local root opcache
    heading 'MediaWiki in mid-request'
    root=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    echo "require '$ROOT/bench/heap/hold.php';" >>"$root/LocalSettings.php"
    for opcache in 0 1; do
        start env READY_FILE="$SCRATCH/ready$opcache" REQUEST_METHOD=GET SERVER_NAME=localhost \
            REMOTE_ADDR=127.0.0.1 REQUEST_URI=/index.php/Main_Page SCRIPT_NAME=/index.php \
            "${PHP[@]}" -d opcache.enable_cli=$opcache "$root/index.php" >/dev/null
        wait_until test -e "$SCRATCH/ready$opcache"
        judge "opcache.enable=$opcache" 'Planted::$lines'
    done
}

# measure_size OBJECTS: sets SECONDS_TAKEN, PAUSE and PEAK_MIB to the best of three runs.
measure_size() {
    start_heap cache "$1" busy
    for _ in 1 2 3; do
        /usr/bin/time -f '%e %M' -o "$SCRATCH/time" "$XHSTACK" heap "$STARTED" --format json \
            >"$SCRATCH/heap.json"
        echo "$(<"$SCRATCH/time") $(field .paused_seconds)"
    done >"$SCRATCH/runs"
    stop "$STARTED"
    read -r SECONDS_TAKEN PEAK_MIB _ < <(sort -n "$SCRATCH/runs")
    read -r _ _ PAUSE < <(sort -gk3 "$SCRATCH/runs")
    PEAK_MIB=$((PEAK_MIB / 1024))
}

measure_cost() {
    heading 'A running process with a million objects'
    measure_size 100000
    local small_seconds=$SECONDS_TAKEN small_mib=$PEAK_MIB
    measure_size 1000000
    figure 'heap in use' "$(field '.used / 1e6')" MB '>= 256'
    figure time "$SECONDS_TAKEN" s '< 3'
    figure pause "$PAUSE" s '< 0.3'
    compare 'time, for ten times the heap' "$SECONDS_TAKEN" 'a tenth' "$small_seconds" s '<= 15'
    compare 'memory, for ten times the heap' "$PEAK_MIB" 'a tenth' "$small_mib" MiB '<= 12'
}

measure_leaks
measure_wiki
measure_cost
