#!/usr/bin/env bash
# What `xhstack run --timeline` adds to a script beside Tideways' tracing. ROUNDS sets how often each runs.
source "$(dirname "$0")/lib.bash"

rounds=${ROUNDS:-31}

# php_seconds WORKLOAD MODE PHP-OPTION...: the CPU time of the whole PHP process, saving included.
php_seconds() {
    local TIMEFORMAT='%3U %3S' name options=(-n -dmemory_limit=-1)
    for name in ctype tokenizer mbstring iconv; do
        grep -qix "$name" <<<"$built_in" || options+=("-dextension=$name")
    done
    { time taskset -c "$TOOL_CORE" php "${options[@]}" "${@:3}" "$ROOT/bench/extension/workload.php" "$1" "$2" 10 >/dev/null; } 2>&1 |
        awk 'END { print $1 + $2 }'
}

# The settings are those that `run --timeline` gives PHP.
seconds_with() {
    case $1 in
    alone) php_seconds "$workload" off ;;
    tideways) php_seconds "$workload" wall -dextension=tideways_xhprof -dtideways_xhprof.clock_use_rdtsc=1 ;;
    ours)
        php_seconds "$workload" off "-dextension=$XHPROF_SO" "-dxhprof.output_dir=$SCRATCH/runs" \
            -dxhprof.{auto_share=1,auto_timeline_us=100,collect_additional_info=1}
        ;;
    esac
}

built_in=$(php -n -m)
mkdir "$SCRATCH/runs"
printf '\nCPU time that a timeline adds to PHP\n'
print_row '' figure noise '' target ''
for workload in calls parser twig; do
    for ((round = 0; round < rounds; round++)); do
        for player in $(shuf -e alone tideways ours); do
            seconds_with "$player" >>"$SCRATCH/$workload.$player"
        done
    done
    paired_row "$workload: ours" s '' 'a - b' "$workload".{ours,alone}
    paired_row '  Tideways' s '' 'a - b' "$workload".{tideways,alone}
    paired_row '  as a ratio' '' '<= 1/2' '(a - c) / (b - c)' "$workload".{ours,tideways,alone}
done
note "medians of $rounds paired runs; Tideways uses rdtsc"
