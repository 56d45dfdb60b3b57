#!/usr/bin/env bash
# What `xhstack run --timeline` adds to a script beside Tideways' tracing. ROUNDS sets how often each runs.
source "$(dirname "$0")/lib.bash"

rounds=${ROUNDS:-9}

# php_seconds WORKLOAD MODE PHP-OPTION...: the CPU time of the whole PHP process, saving included.
php_seconds() {
    local TIMEFORMAT='%3U %3S' name options=(-n -dmemory_limit=-1)
    for name in ctype tokenizer mbstring iconv; do
        grep -qix "$name" <<<"$built_in" || options+=("-dextension=$name")
    done
    { time php "${options[@]}" "${@:3}" "$ROOT/bench/extension/workload.php" "$1" "$2" 10 >/dev/null; } 2>&1 |
        awk 'END { print $1 + $2 }'
}

least() {
    sort -g "$SCRATCH/$1" | head -n 1
}

# The settings are those that `run --timeline` gives PHP.
measure_tracing() {
    local round
    for ((round = 0; round < rounds; round++)); do
        php_seconds "$1" off >>"$SCRATCH/$1.alone"
        php_seconds "$1" wall -dextension=tideways_xhprof -dtideways_xhprof.clock_use_rdtsc=1 >>"$SCRATCH/$1.tideways"
        php_seconds "$1" off "-dextension=$XHPROF_SO" "-dxhprof.output_dir=$SCRATCH/runs" \
            -dxhprof.{auto_share=1,auto_timeline_us=100,collect_additional_info=1} >>"$SCRATCH/$1.ours"
    done
    compare "$1, which takes $(least "$1.alone") s" "$(least "$1.ours") - $(least "$1.alone")" \
        Tideways "$(least "$1.tideways") - $(least "$1.alone")" s '<= 1/2'
}

built_in=$(php -n -m)
mkdir "$SCRATCH/runs"
heading 'CPU time that a timeline adds to PHP'
for workload in calls parser twig; do
    measure_tracing "$workload"
done
note "the least of $rounds interleaved runs; Tideways uses rdtsc"
