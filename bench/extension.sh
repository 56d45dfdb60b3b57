#!/usr/bin/env bash
# What the extension adds to a PHP program's CPU time, beside Tideways and Excimer.
# Set WORKLOADS to run only some workloads, and ROUNDS to change how often each is repeated.
# shellcheck disable=SC2317 # race calls the functions
source "$(dirname "$0")/lib.bash"

read -ra workloads <<<"${WORKLOADS:-calls parser twig mediawiki}"
rounds=${ROUNDS:-7}
declare -A port_of

# Prints PHP's options for a profiler, one a line.
options_for() {
    local name built_in
    built_in=$(php -n -m)
    printf '%s\n' -n -dmemory_limit=-1
    for name in ctype tokenizer mbstring iconv intl fileinfo xml dom xmlreader pdo pdo_sqlite; do
        grep -qix "$name" <<<"$built_in" || echo "-dextension=$name"
    done
    case $1 in
    ours) echo "-dextension=$XHPROF_SO" ;;
    tideways) printf '%s\n' -dextension=tideways_xhprof -dtideways_xhprof.clock_use_rdtsc=1 ;;
    excimer) echo -dextension=excimer ;;
    esac
}

# php_with PROFILER ARGUMENT...: replaces this shell with PHP, with that profiler loaded.
php_with() {
    local options
    mapfile -t options <"$SCRATCH/$1.options"
    exec php "${options[@]}" "${@:2}"
}

# script PROFILER ARGUMENT...: runs workload.php with those arguments.
script() {
    (php_with "$1" "$ROOT/bench/extension/workload.php" "${@:2}")
}

# fetch PROFILER MODE: requests MediaWiki's main page from that profiler's server.
fetch() {
    curl --silent --fail --noproxy '*' --output /dev/null --header "X-Mode: $2" \
        "http://127.0.0.1:${port_of[$1]}/index.php?title=Main_Page"
}

start_wikis() {
    local profiler web_root
    web_root=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    for profiler in none ours tideways excimer; do
        CPU_LOG=$SCRATCH/$profiler.cpu start php_with "$profiler" -dzend_extension=opcache \
            -dopcache.file_update_protection=0 "-dauto_prepend_file=$ROOT/bench/extension/prepend.php" \
            -S 127.0.0.1:0 -t "$web_root" 2>"$SCRATCH/$profiler.log"
        wait_until grep -q started "$SCRATCH/$profiler.log"
        port_of[$profiler]=$(sed -n 's/.*127.0.0.1:\([0-9]*\)) started/\1/p' "$SCRATCH/$profiler.log")
        fetch "$profiler" off || die "MediaWiki fails with $profiler"
    done
}

# seconds PROFILER MODE: prints the CPU seconds of one run of $workload.
seconds() {
    if [[ $workload != mediawiki ]]; then
        script "$1" "$workload" "$2" | cut -d ' ' -f 1
        return
    fi
    # Measures from the end of one request to the end of the next, so start-up and shutdown count.
    for _ in 1 2 3 4; do fetch "$@"; done
    tail -n 4 "$SCRATCH/$1.cpu" |
        awk 'NR > 1 && (!best || $1 - last < best) { best = $1 - last } { last = $1 } END { print best }'
}

added() {
    calc "${BEST[seconds $*]} - ${BEST[seconds none off]}"
}

added_percent() {
    calc "100 * $(added "$@") / ${BEST[seconds none off]}"
}

measure() {
    local runners=('seconds none off' 'seconds tideways wall' 'seconds ours '{wall,full,off})
    local is_application=
    [[ $workload == parser || $workload == mediawiki ]] && is_application=1
    [[ $is_application ]] && runners+=('seconds '{ours,excimer}' sample')
    if [[ $workload == mediawiki ]]; then
        # More rounds: a request is short, and other load on the machine varies its time by a third.
        race --reported $((rounds * 6)) "${runners[@]}" 'seconds tideways full'
    else
        race --reported "$rounds" "${runners[@]}"
        race --reported 1 'seconds tideways full'
    fi

    heading "The extension on $workload: CPU time added to $(show_amount "${BEST[seconds none off]}" s)"
    compare tracing "$(added ours wall)" Tideways "$(added tideways wall)" s '<= 1/2'
    compare 'tracing with CPU and memory' "$(added ours full)" Tideways "$(added tideways full)" s \
        '<= 1/20'
    figure 'loaded but idle' "$(added_percent ours off)" % "${is_application:+<= 8}"
    [[ $is_application ]] || return 0
    compare 'sampling at 1 ms' "$(added_percent ours sample)" Excimer "$(added_percent excimer sample)" %
    figure '  more than Excimer' "$(added_percent ours sample) - $(added_percent excimer sample)" \
        points '<= 5'
}

measure_exactness() {
    local used reported once tenfold
    heading "The extension's own figures"
    for workload in calls parser twig; do
        read -r used reported _ < <(script ours "$workload" full)
        figure "cpu against getrusage, $workload" "100 * sqrt(($reported / $used - 1) ^ 2)" % '<= 5'
    done
    read -r _ _ once < <(script ours twig wall 1)
    read -r _ _ tenfold < <(script ours twig wall 10)
    compare 'peak memory at ten times the calls' "$tenfold / 1024" 'once' "$once / 1024" MiB '<= 1.02'
}

for profiler in none ours tideways excimer; do
    options_for "$profiler" >"$SCRATCH/$profiler.options"
done
for workload in "${workloads[@]}"; do
    [[ $workload != mediawiki ]] || start_wikis
    measure
done
note "the best of $rounds rounds, or $((rounds * 6)) on MediaWiki; of one for Tideways with CPU and memory on a script"
note 'Tideways uses rdtsc'
[[ ${WORKLOADS-} ]] || measure_exactness
