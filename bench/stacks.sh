#!/usr/bin/env bash
# Native stacks: what a dump and a recording cost xhstack, and what they cost the target.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"

STALL=$(dirname "$XHSTACK")/tests/targets/stall
ROUNDS=2000 TURNS=61

ours_in_full() { "$XHSTACK" "$STARTED"; }
ours_names() { "$XHSTACK" dump --names-only "$STARTED"; }
peer_in_full() { eu-stack -s -i -p "$STARTED"; }
peer_names() { eu-stack -p "$STARTED"; }

start_stall() {
    local pipe=$SCRATCH/gaps.$1
    mkfifo "$pipe"
    exec {GAPS}<>"$pipe"
    start taskset -c "$TARGET_CORE" "$STALL" "$1" >"$pipe"
    read -r -u "$GAPS" _
}

# The longest gap in the target's own clock since the last call, in seconds.
take_gap() {
    local longest
    kill -USR1 "$STARTED"
    read -r -t 10 -u "$GAPS" longest _ || die 'the target has ended'
    echo "${longest}e-6"
}

pause_by() {
    take_gap >/dev/null
    "$1" >/dev/null
    take_gap
}

bench_dump() {
    local threads=$1 runs=$2 target=$3
    heading "One dump of a process with $threads thread(s), one of them running"
    start_stall $((threads - 1))
    race "$runs" ours_in_full peer_in_full ours_names peer_names
    compare 'with lines and inlined frames' "${BEST[ours_in_full]}" 'eu-stack -s -i' "${BEST[peer_in_full]}" s "$target"
    compare 'names only' "${BEST[ours_names]}" eu-stack "${BEST[peer_names]}" s '<= 1'
    race --reported "$runs" 'pause_by ours_names' 'pause_by peer_names'
    local ours=${BEST[pause_by ours_names]} peer=${BEST[pause_by peer_names]}
    compare 'longest pause of the running thread' "$ours" eu-stack "$peer" s
    figure 'that, of the allowance' "$ours / ($peer / 2 > 1e-4 ? $peer / 2 : 1e-4)" '' '<= 1'
    note "the allowance is half of eu-stack's pause, or 100 us if that is more"
    stop "$STARTED"
}

record() { "$XHSTACK" record -p "$STARTED" -r max -n "$1" "${@:2}" 2>/dev/null; }
gdb_dump() { gdb -q -nx -batch -p "$STARTED" -ex 'thread apply all bt' 2>&1; }

peak_kib() {
    /usr/bin/time -f %M -o "$SCRATCH/peak" "$XHSTACK" record -p "$STARTED" -r max -n "$1" >/dev/null 2>&1
    cat "$SCRATCH/peak"
}

bench_idle_redis() {
    heading "$ROUNDS rounds on an idle Redis"
    start_redis
    record "$ROUNDS" --per-thread -o "$SCRATCH/redis.folded"
    figure 'stacks of the thread with the fewest' "$(awk -F ';' '
        { count = $NF; sub(/.* /, "", count); stacks[$1] += count }
        END { for (thread in stacks) if (!fewest || stacks[thread] < fewest) fewest = stacks[thread]; print fewest }
    ' "$SCRATCH/redis.folded")" '' "== $ROUNDS"
    race 5 "record $ROUNDS" gdb_dump
    compare 'time, from start to report' "${BEST[record $ROUNDS]}" "$ROUNDS gdb dumps" "$ROUNDS * ${BEST[gdb_dump]}" s '<= 1/1000'
    note "the best of 5 gdb dumps, times $ROUNDS"
    race --reported 3 "peak_kib $((ROUNDS * 10))" "peak_kib $ROUNDS"
    compare 'peak memory at ten times the rounds' "${BEST[peak_kib $((ROUNDS * 10))]}" "$ROUNDS rounds" "${BEST[peak_kib $ROUNDS]}" KiB '<= 1.05'
    stop "$STARTED"
}

commands_served() {
    redis-cli -s "$REDIS_SOCKET" info stats | awk -F '[:\r]' '/^total_commands_processed/ { print $2 }'
}

# Prints the commands a second that Redis serves in a short turn.
turn() {
    local before begin after end
    before=$(commands_served) begin=$EPOCHREALTIME
    sleep 0.3
    after=$(commands_served) end=$EPOCHREALTIME
    calc "($after - $before) / ($end - $begin)"
}

# recorded_turn PID MODE [XHSTACK]: as `turn`, while xhstack records. The sleep lets xhstack finish starting.
recorded_turn() {
    start "${3:-$XHSTACK}" record -p "$1" --mode "$2" -o "$SCRATCH/busy.folded" 2>/dev/null
    sleep 0.15
    turn
    stop "$STARTED"
}

# Prints the median percentage by which the turns in a column are slower than those in column 2,
# which ran without xhstack.
median_loss() {
    awk -v column="$1" '{ print 100 * (1 - $column / $2) }' "$SCRATCH/turns" | sort -g |
        awk '{ losses[NR] = $1 } END { print losses[int((NR + 1) / 2)] }'
}

# The machine's speed drifts by more than the loss to be measured, so runs with and without xhstack
# alternate in many short turns.
bench_busy_redis() {
    heading 'Throughput that Redis loses under redis-benchmark, at 99 rounds a second'
    start_redis
    local redis=$STARTED release i
    release=$(first_release)/xhstack
    start redis-benchmark -s "$REDIS_SOCKET" -t get -n 2000000000 -q >/dev/null 2>&1
    for ((i = 0; i < TURNS; i++)); do
        { recorded_turn "$redis" wall && turn && recorded_turn "$redis" cpu && turn &&
            recorded_turn "$redis" wall "$release"; } >"$SCRATCH/turn"
        paste -s "$SCRATCH/turn" >>"$SCRATCH/turns"
    done
    figure '--mode wall' "$(median_loss 1)" % '< 2'
    figure 'the same, by the first release' "$(median_loss 5)" %
    figure '--mode cpu' "$(median_loss 3)" % '< 2'
    figure 'noise: Redis against itself' "$(median_loss 4)" %
    note "medians of $TURNS turns of 0.3 s, each against a turn without xhstack beside it"
}

taskset -cp "$TOOL_CORE" $$ >/dev/null
bench_dump 1 15 '<= 1'
bench_dump 2000 3 '<= 1/5'
taskset -cp "$ALL_CORES" $$ >/dev/null
bench_idle_redis
bench_busy_redis
