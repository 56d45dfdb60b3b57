#!/usr/bin/env bash
# How fast xhstack reads stack logs, compared with pt-pmp, and merges runs, compared with PHP.
# shellcheck disable=SC2317 # race calls the functions
source "$(dirname "$0")/lib.bash"

DUMPS=5000
RUNS=1000
DISTINCT_RUNS=20

peak_mib() {
    /usr/bin/time -f %M -o "$SCRATCH/peak" "$@" >/dev/null
    calc "$(<"$SCRATCH/peak") / 1024"
}

# repeat FILE TIMES: prints the file that many times.
repeat() {
    awk -v times="$2" '{ text = text $0 "\n" } END { while (times--) printf "%s", text }' "$1"
}

read_log() { "$XHSTACK" report --chains "$SCRATCH/log"; }
pt_pmp() { pt-pmp "$SCRATCH/log"; }

stack_logs() {
    start_redis
    gdb -nx -batch -p "$STARTED" -ex 'thread apply all bt' >"$SCRATCH/dump" 2>/dev/null
    stop "$STARTED"
    repeat "$SCRATCH/dump" "$DUMPS" >"$SCRATCH/log"
    repeat "$SCRATCH/dump" $((DUMPS * 10)) >"$SCRATCH/long-log"

    heading "A log of $DUMPS gdb dumps of Redis, $(du -m "$SCRATCH/log" | cut -f 1) MiB"
    race 5 read_log pt_pmp
    compare 'time to merge its stacks' "${BEST[read_log]}" pt-pmp "${BEST[pt_pmp]}" s '<= 1/5'
    compare 'stacks found' "$("$XHSTACK" convert "$SCRATCH/log" --to folded -o - | awk '{ n += $NF } END { print n }')" \
        pt-pmp "$(pt_pmp | awk '$1 ~ /^[0-9]+$/ { n += $1 } END { print n }')" '' '== 1'
    compare 'memory for ten times the log' "$(peak_mib "$XHSTACK" report --chains "$SCRATCH/long-log")" \
        'the log itself' "$(peak_mib "$XHSTACK" report --chains "$SCRATCH/log")" MiB '<= 1.1'
    note 'one dump, repeated'
    rm "$SCRATCH/long-log"
}

# Serves a wiki whose every request leaves its trace in $SCRATCH/latest. Sets WIKI to its address.
start_wiki() {
    local web_root
    web_root=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    RUN_FILE=$SCRATCH/latest start php -d "extension=$XHPROF_SO" \
        -d "auto_prepend_file=$ROOT/bench/formats/trace.php" -S 127.0.0.1:0 -t "$web_root" \
        2>"$SCRATCH/wiki.log"
    wait_until grep -q started "$SCRATCH/wiki.log"
    WIKI=$(grep -o 'http://127.0.0.1:[0-9]*' "$SCRATCH/wiki.log")
}

trace_main_page() {
    curl -fsS -o /dev/null "$WIKI/index.php?title=Main_Page"
    wait_until mv "$SCRATCH/latest" "$1"
}

make_runs() {
    local run
    start_wiki
    mkdir "$SCRATCH/runs" "$SCRATCH/few-runs"
    trace_main_page "$SCRATCH/warm-up"
    for ((run = 0; run < DISTINCT_RUNS; run++)); do
        trace_main_page "$SCRATCH/runs/$run.xhprof"
    done
    stop "$STARTED"
    for (( ; run < RUNS; run++)); do
        ln "$SCRATCH/runs/$((run % DISTINCT_RUNS)).xhprof" "$SCRATCH/runs/$run.xhprof"
    done
    ln "$SCRATCH"/runs/{?,??}.xhprof "$SCRATCH/few-runs"
}

merge() { "$XHSTACK" convert "$SCRATCH/runs" --to json -o -; }
php_sum() { php -n "$ROOT/bench/formats/sum.php" "$SCRATCH/runs"; }

merging() {
    make_runs
    heading "$RUNS runs of MediaWiki's main page, $(awk -F : '{ print $2; exit }' "$SCRATCH/runs/0.xhprof") edges each"
    race 3 merge php_sum
    compare 'time to merge them' "${BEST[merge]}" PHP "${BEST[php_sum]}" s '<= 1/3'
    compare 'wall time of main() in the sum' "$(merge | jq '."main()".wt / 1e6')" PHP "$(php_sum) / 1e6" s '== 1'
    compare "memory for $RUNS runs" "$(peak_mib "$XHSTACK" report "$SCRATCH/runs")" \
        "$((RUNS / 10)) runs" "$(peak_mib "$XHSTACK" report "$SCRATCH/few-runs")" MiB '<= 1.1'
    note "$DISTINCT_RUNS requests, traced with CPU and memory, each in $((RUNS / DISTINCT_RUNS)) files"
}

stack_logs
merging
