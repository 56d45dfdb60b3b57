#!/usr/bin/env bash
# The size of a recording of a busy Redis with its time log, and how fast Chromium draws its timeline.
# RECORD_SECONDS shortens the ten minutes.
source "$(dirname "$0")/lib.bash"

RECORD_SECONDS=${RECORD_SECONDS:-600}
PROFILE=$SCRATCH/redis.pb.gz

record_redis() {
    start_redis
    local redis=$STARTED
    start nice redis-benchmark -s "$REDIS_SOCKET" -l -q -r 100000 -t set,get,incr,zadd,hset &>/dev/null
    "$XHSTACK" record -p "$redis" -r 99 -d "$RECORD_SECONDS" -o "$PROFILE" 2>/dev/null
    stop "$STARTED"
    stop "$redis"
}

measure_file() {
    heading "Redis under redis-benchmark, recorded at 99 Hz for $RECORD_SECONDS s"
    figure 'saved for ten minutes' "$(stat -c %s "$PROFILE") * 600 / $RECORD_SECONDS / 1e6" MB '< 2'
    ((RECORD_SECONDS >= 600)) || note 'Scaled up from a shorter run, which overstates it: names are saved only once.'
    figure 'stalls of 100 ms, with none planted' \
        "$("$XHSTACK" report "$PROFILE" --stalls 100ms --format json | jq '.stalls | length')" stalls '== 0'
}

measure_page() {
    local seconds action
    "$XHSTACK" convert "$PROFILE" -o "$SCRATCH/redis.html"
    heading 'Its page'
    figure 'size' "$(stat -c %s "$SCRATCH/redis.html") / 1e6" MB
    node "$ROOT/bench/page/draw.js" "$SCRATCH/redis.html" timeline >"$SCRATCH/times"
    while read -r seconds action; do
        figure "${action:-from opening it to a drawn timeline}" "$seconds" s '<= 1'
    done <"$SCRATCH/times"
    note 'headless Chromium without a GPU, the best of three visits'
}

"$ROOT/scripts/npm-packages"
record_redis
measure_file
measure_page
