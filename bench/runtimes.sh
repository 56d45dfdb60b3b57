#!/usr/bin/env bash
# How many stacks of Go, Java and Node are whole and named, and whether they agree with perf's.
source "$(dirname "$0")/lib.bash"

PROGRAMS=$ROOT/bench/runtimes
SECONDS_EACH=${SECONDS_EACH:-8}
DUMPS=${DUMPS:-100}
cd "$SCRATCH"

start_until_ready() {
    start "$@" &>output
    wait_until grep -q ready output
}

# Prints the percentage of the samples in folded stacks that are whole, with all frames named. Debian
# strips some of its C libraries, so the frames that count are generated code and the program's own.
whole_and_named() {
    awk '{ all += $NF } !/\[truncated|\[JIT code|(^|;)(\?\?|busy\+0x)/ { good += $NF }
        END { print 100 * good / all }' "$1"
}

record() {
    "$XHSTACK" record -p "$STARTED" --mode "$1" -r 499 -d "$SECONDS_EACH" --names-only \
        -o "$1.folded" 2>/dev/null
}

# measure OWN_FRAMES: perf samples the same seconds, at a higher rate so that it meets rare chains.
# Sleeping threads are easy, and most of those in wall mode. So of dumps only running ones count.
measure() {
    perf record -q -g -e cpu-clock -F 3999 -p "$STARTED" -o perf.data -- sleep "$SECONDS_EACH" &
    record cpu
    wait $!
    perf script -i perf.data 2>/dev/null >perf.txt
    "$XHSTACK" convert perf.txt -o perf.folded 2>/dev/null
    figure 'record --mode cpu: whole and named' "$(whole_and_named cpu.folded)" % '>= 95'
    figure '  perf has the same chain' \
        "$(OWN=$1 awk -f "$PROGRAMS/agreement.awk" perf.folded cpu.folded)" % '>= 95'

    record wall
    figure 'record --mode wall: whole and named' "$(whole_and_named wall.folded)" % '>= 95'
    for ((i = 0; i < DUMPS; i++)); do
        "$XHSTACK" dump "$STARTED" --names-only --format json 2>/dev/null
    done | jq -r '.processes[0].threads[] | select(.state == "R")
        | [if .truncated then "[truncated]" else empty end,
           (.frames[] | .function // if .jit or (.module // "" | test("/busy$")) then "??" else "C" end)]
        | join(";") + " 1"' >dumps.folded
    figure 'dump, running threads: whole and named' "$(whole_and_named dumps.folded)" % '>= 95'
    stop "$STARTED"
    rm -f "/tmp/perf-$STARTED.map"
}

measure_go() {
    heading "$("$@" version | cut -d ' ' -f 3)"
    "$@" build -o busy "$PROGRAMS/busy.go"
    start_until_ready ./busy
    measure '^[a-z/]+[.]'
    "$@" build -ldflags='-s -w' -o busy "$PROGRAMS/busy.go"
    start_until_ready ./busy
    record cpu
    figure 'stripped, --mode cpu: whole and named' "$(whole_and_named cpu.folded)" % '>= 95'
    stop "$STARTED"
}

measure_go env "GOCACHE=$SCRATCH/cache" go
if have micromamba; then
    measure_go "$ROOT/scripts/with-go" 1.26 go
fi

heading "$(java --version | sed -n 1p)"
javac -d . "$PROGRAMS/Busy.java"
start_until_ready java -XX:+PreserveFramePointer Busy
jcmd "$STARTED" Compiler.perfmap >/dev/null
measure '^Interpreter$|(java|Busy)[.$]'

heading "Node $(node --version)"
start_until_ready node --perf-basic-prof --interpreted-frames-native-stack "$PROGRAMS/busy.mjs"
measure '[.]mjs|node:[a-z]'
