#!/usr/bin/env bash
# Taking stacks without stops: what targets notice, and what it costs beside the first release,
# which stopped every running thread. Run it as root.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"

TARGETS=$(dirname "$XHSTACK")/tests/targets
RELEASE=$(first_release)/xhstack
CHECK_SECONDS=${CHECK_SECONDS:-60} RECORD_SECONDS=${RECORD_SECONDS:-10}

# start_target CORES PROGRAM ARGUMENT: waits until it is ready, and sets LOG to what it prints.
start_target() {
    LOG=$(mktemp -p "$SCRATCH")
    start taskset -c "$1" "$TARGETS/$2" "$3" >"$LOG"
    until [[ -s $LOG ]]; do sleep 0.02; done
}

# Prints the CPU seconds that COMMAND and its children use.
cpu_seconds() {
    local TIMEFORMAT='%3U + %3S'
    calc "$({ time "$@" >/dev/null 2>&1; } 2>&1)"
}

bench_self_checks() {
    heading "Targets that check their own calls, sampled for $CHECK_SECONDS s at -r max"
    local scenario pids=() logs=()
    for scenario in random herd receive messages uring connect sandboxed; do
        start_target "$ALL_CORES" capture/wary-fp "$scenario"
        pids+=("$STARTED") logs+=("$LOG")
    done
    "$XHSTACK" record -p "${pids[*]}" -r max -d "$CHECK_SECONDS" -o "$SCRATCH/checks.folded" 2>/dev/null
    kill -USR1 "${pids[@]}"
    wait "${pids[@]}"
    total() { awk -v column="$1" '/^calls/ { sum += $column } END { print sum }' "${logs[@]}"; }
    figure 'stacks taken' "$(awk '{ sum += $NF } END { print sum }' "$SCRATCH/checks.folded")" ''
    figure 'calls that the targets made' "$(total 2)" ''
    figure 'failed' "$(total 4)" '' '== 0'
    figure 'short' "$(total 6)" '' '== 0'
    figure 'lengthened' "$(total 8)" '' '== 0'
}

recording_cost() { cpu_seconds "$1" record -p "$STARTED" -d "$RECORD_SECONDS" -o "$SCRATCH/out.folded"; }

bench_idle_threads() {
    heading "Recording 2,000 idle threads and a busy one for $RECORD_SECONDS s at 99 Hz"
    start_target "$TARGET_CORE" stall 2000
    race --reported 3 "recording_cost $XHSTACK" "recording_cost $RELEASE"
    compare "xhstack's CPU time" "${BEST[recording_cost $XHSTACK]}" 'first release' "${BEST[recording_cost $RELEASE]}" s '<= 1/5'
    stop "$STARTED"
}

take_gap() {
    local lines
    lines=$(wc -l <"$LOG")
    kill -USR1 "$STARTED"
    until (($(wc -l <"$LOG") > lines)); do sleep 0.002; done
    tail -n 1 "$LOG" | awk '{ print $1 "e-6" }'
}

dump_by() { "$1" "$STARTED"; }

pause_by() {
    take_gap >/dev/null
    "$1" dump --names-only "$STARTED" >/dev/null
    take_gap
}

bench_dumps() {
    heading 'One dump'
    start_target "$TARGET_CORE" stall 0
    race --reported 25 "pause_by $XHSTACK" "pause_by $RELEASE"
    compare 'longest pause of a running thread' "${BEST[pause_by $XHSTACK]}" 'first release' "${BEST[pause_by $RELEASE]}" s '<= 1'
    # The kernel is slow to open the machine's first perf event, and forgets them after a second.
    rested_dump_by() { sleep 1.2 && wall_seconds dump_by "$1"; }
    race --reported 7 "rested_dump_by $XHSTACK" "rested_dump_by $RELEASE"
    figure 'longer than the first release, with perf' "${BEST[rested_dump_by $XHSTACK]} - ${BEST[rested_dump_by $RELEASE]}" s '<= 0.025'
    stop "$STARTED"
    start_target "$TARGET_CORE" capture/restless-fp spin
    race --reported 7 "rested_dump_by $XHSTACK" "rested_dump_by $RELEASE"
    figure 'the same, with perf and BPF' "${BEST[rested_dump_by $XHSTACK]} - ${BEST[rested_dump_by $RELEASE]}" s '<= 0.060'
    stop "$STARTED"
}

ours_cpu() { cpu_seconds "$XHSTACK" record -p "$1" --mode cpu -r 999 -d "$RECORD_SECONDS"; }

perf_record_and_script() {
    perf record -q -e cpu-clock -F 999 --call-graph dwarf -p "$1" -o "$SCRATCH/perf.data" -- sleep "$RECORD_SECONDS"
    perf script -i "$SCRATCH/perf.data"
}

perf_cpu() { cpu_seconds perf_record_and_script "$1"; }

bench_cpu_mode() {
    heading "--mode cpu on a busy Redis for $RECORD_SECONDS s at 999 Hz"
    start_redis
    local redis=$STARTED
    start redis-benchmark -s "$REDIS_SOCKET" -t get -n 2000000000 -q >/dev/null 2>&1
    race --reported 2 "ours_cpu $redis" "perf_cpu $redis"
    compare "the tool's CPU time" "${BEST[ours_cpu $redis]}" 'perf record + script' "${BEST[perf_cpu $redis]}" s '<= 1/2'
}

if ((EUID != 0)); then
    echo 'bench/sources.sh is skipped: it needs root, for BPF'
    exit
fi
bench_self_checks
taskset -cp "$TOOL_CORE" $$ >/dev/null
bench_idle_threads
bench_dumps
taskset -cp "$ALL_CORES" $$ >/dev/null
bench_cpu_mode
