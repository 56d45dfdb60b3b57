#!/usr/bin/env bash
# The size of a recording with its time log. RECORD_SECONDS shortens the ten minutes.
source "$(dirname "$0")/lib.bash"

RECORD_SECONDS=${RECORD_SECONDS:-600}

heading "Redis under redis-benchmark, recorded at 99 Hz for $RECORD_SECONDS s"
start_redis
redis=$STARTED
start redis-benchmark -s "$REDIS_SOCKET" -t set,get,lpush,lpop -l -q >/dev/null 2>&1
"$XHSTACK" record -p "$redis" -d "$RECORD_SECONDS" -o "$SCRATCH/redis.pb.gz" 2>/dev/null
figure 'saved for ten minutes' "$(stat -c %s "$SCRATCH/redis.pb.gz") * 600 / $RECORD_SECONDS / 1e6" MB '< 2'
((RECORD_SECONDS >= 600)) || note 'Scaled up from a shorter run, which overstates it: names are saved only once.'
figure 'stalls of 100 ms, with none planted' \
    "$("$XHSTACK" report "$SCRATCH/redis.pb.gz" --stalls 100ms --format json | jq '.stalls | length')" stalls '== 0'
