#!/usr/bin/env bash
# How a dump's time grows with the number of threads that wait for locks and peers.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"

WAITS=$(dirname "$XHSTACK")/tests/targets/wait/waits

dump() { "$XHSTACK" dump --unique "$1"; }

start_waiters() {
    local pipe=$SCRATCH/ready.$1.$2
    mkfifo "$pipe"
    exec {READY}<>"$pipe"
    start env THREADS="$2" "$WAITS" "$1" >"$pipe"
    read -r -t 60 -u "$READY" _ || die "$2 threads did not start"
}

# Ten times the threads should take about ten times as long.
bench_growth() {
    local what=$1 scenario=$2 many=$3 few_pid
    start_waiters "$scenario" $((many / 10))
    few_pid=$STARTED
    start_waiters "$scenario" "$many"
    race 3 "dump $few_pid" "dump $STARTED"
    compare "$what, $many threads" "${BEST[dump $STARTED]}" "$((many / 10)) threads" \
        "${BEST[dump $few_pid]}" s '<= 15'
    kill "$few_pid" "$STARTED"
}

# Prints how many descriptors' links and details a dump reads.
descriptor_reads() {
    strace -f -e trace=readlink,readlinkat,openat -o "$SCRATCH/calls" "$XHSTACK" dump "$@" >/dev/null
    grep -Ec '/fd(info)?/[0-9]' "$SCRATCH/calls"
}

host_descriptors() {
    { find /proc/[0-9]*/fd -mindepth 1 -maxdepth 1 2>/dev/null || true; } | wc -l
}

bench_search() {
    local waiters=() i
    start_waiters pipes 200
    compare 'descriptors read, 200 waits on pipes' "$(descriptor_reads "$STARTED")" \
        'on the host' "$(host_descriptors)" '' '<= 2'
    # The process that takes the lock exits, so that its holder must be searched for.
    exec {LOCK}>"$SCRATCH/lock"
    flock "$LOCK"
    for ((i = 0; i < 50; i++)); do
        start "$WAITS" lock "$SCRATCH/lock" flock:w {LOCK}>&-
        waiters+=("$STARTED")
    done
    compare 'descriptors read, 50 waits for a file lock' "$(descriptor_reads "${waiters[@]}")" \
        'on the host' "$(host_descriptors)" '' '<= 2'
}

heading 'One dump of threads that wait'
bench_search
bench_growth 'a chain of mutexes' chain 10000
bench_growth 'a deadlock of all' ring 10000
bench_growth 'a pipe each' pipes 5000
