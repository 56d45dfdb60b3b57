#!/usr/bin/env bash
# Whether recorded lines agree with perf and Excimer, and what keeping them costs.
source "$(dirname "$0")/lib.bash"

HELPERS=$ROOT/bench/lines
SECONDS_EACH=${SECONDS_EACH:-8}
ROUNDS=${ROUNDS:-20000}
RELEASE=$(first_release)/xhstack

# Prints the top line of a recording of $STARTED, and its share in percent. The share includes the
# interpreter's C helpers, which have frames of their own here but not in Excimer.
our_top_line() {
    "$XHSTACK" record -p "$STARTED" -r 999 -d "$SECONDS_EACH" "$@" -o "$SCRATCH/lines.pb.gz" 2>/dev/null
    "$XHSTACK" report "$SCRATCH/lines.pb.gz" --lines -n all --format json |
        jq -r '.lines | (map(.samples.self) | add) as $all | max_by(.samples.self)
            | "\(.line) \(100 * .samples.inclusive / $all)"'
}

perf_top_line() {
    perf record -q -e cpu-clock -F 999 -p "$STARTED" -o "$SCRATCH/perf.data" -- sleep "$SECONDS_EACH"
    perf report -q -i "$SCRATCH/perf.data" -s srcline --stdio 2>/dev/null |
        awk 'NF && !seen++ { sub(/.*:/, "", $2); print $2, $1 + 0 }'
}

# agree LANGUAGE PEER "LINE SHARE" "PEER_LINE PEER_SHARE"
agree() {
    figure "$1: top line, less that of $2" "${3% *} - ${4% *}" '' '== 0'
    compare '  its share' "${3#* }" "$2" "${4#* }" %
    figure '  difference' "sqrt((${3#* } - ${4#* }) ^ 2)" points '<= 3'
}

# Prints the CPU seconds that one round costs PROGRAM.
round_cost() {
    local TIMEFORMAT='%3U + %3S' seconds
    seconds=$({ time "$1" record -p "$STARTED" -n "$ROUNDS" -r max --frames "$2" \
        -o "$SCRATCH/cost.pb.gz" 2>/dev/null; } 2>&1)
    calc "($seconds) / $ROUNDS"
}

cost() {
    race --reported 3 "round_cost $XHSTACK $2" "round_cost $RELEASE $2"
    compare "a sample of $1" "${BEST[round_cost $XHSTACK $2]}" 'first release' \
        "${BEST[round_cost $RELEASE $2]}" s '<= 1.15'
}

peak_mib() {
    command time -f %M -o "$SCRATCH/peak" "$XHSTACK" record -p "$STARTED" -n "$1" -r max \
        -o "$SCRATCH/peak.pb.gz" 2>/dev/null
    calc "$(<"$SCRATCH/peak") / 1024"
}

heading 'Lines'
cc -O1 -g -o "$SCRATCH/split" "$HELPERS/split.c"
start "$SCRATCH/split"
perf_top_line >"$SCRATCH/perf.line" &
ours=$(our_top_line --mode cpu)
wait $!
agree C perf "$ours" "$(<"$SCRATCH/perf.line")"
cost 'running C' all
compare 'peak memory, for ten times the rounds' "$(peak_mib "$ROUNDS")" 'a tenth' \
    "$(peak_mib $((ROUNDS / 10)))" MiB '<= 1.05'
stop "$STARTED"

excimer=$(php -n -dextension=excimer "$HELPERS/split.php" "$SECONDS_EACH")
start php -n "$HELPERS/split.php"
agree PHP Excimer "$(our_top_line --mode cpu)" "$excimer"
cost 'PHP, 40 frames' php
cost 'PHP and C frames' all
stop "$STARTED"

start php -n "$HELPERS/sleeper.php"
cost 'sleeping PHP, 40 frames' php
