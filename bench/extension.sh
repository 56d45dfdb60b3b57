#!/usr/bin/env bash
# What the extension adds to a PHP program's CPU time, beside Tideways and Excimer.
# Set WORKLOADS to run only some workloads, and ROUNDS to change how often each is repeated.
#
# A round runs PHP alone and each profiler once, in a random order. A figure is the median, over the
# rounds, of what the profiler added in that round. The number after it is its noise: half the width
# of the median's 95 % confidence interval.
source "$(dirname "$0")/lib.bash"

read -ra workloads <<<"${WORKLOADS:-calls parser twig mediawiki}"
rounds=${ROUNDS:-15}
slow_rounds=$(((rounds + 4) / 5))
declare -A port_of

# `again` is PHP alone a second time, `sampler` is ours with xhprof.tracing = 0, and a name that ends
# in -jit has the tracing JIT.
profilers=(none again ours sampler tideways excimer {none,ours,sampler}-jit)

# Prints PHP's options for a profiler, one a line.
options_for() {
    local name built_in
    built_in=$(php -n -m)
    printf '%s\n' -n -dmemory_limit=-1
    for name in ctype tokenizer mbstring iconv intl fileinfo xml dom xmlreader pdo pdo_sqlite; do
        grep -qix "$name" <<<"$built_in" || echo "-dextension=$name"
    done
    [[ $1 == *-jit ]] || echo -dopcache.jit=off
    [[ $1 != *-jit ]] || printf '%s\n' -dopcache.{enable_cli=1,jit=tracing,jit_buffer_size=64M}
    printf '%s\n' -dzend_extension=opcache -dopcache.file_update_protection=0 "-derror_log=$SCRATCH/php.log"
    case ${1%-jit} in
    ours) echo "-dextension=$XHPROF_SO" ;;
    sampler) printf '%s\n' "-dextension=$XHPROF_SO" -dxhprof.tracing=0 ;;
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

# fetch PROFILER MODE: requests MediaWiki's main page from that profiler's server, and waits until the
# request has ended, which is later than its answer.
fetch() {
    local ended
    ended=$(wc -l <"$SCRATCH/$1.cpu")
    curl --silent --fail --noproxy '*' --output /dev/null --header "X-Mode: $2" \
        "http://127.0.0.1:${port_of[$1]}/index.php?title=Main_Page" || die "MediaWiki fails with $1"
    wait_until has_more_lines "$SCRATCH/$1.cpu" "$ended"
}

# shellcheck disable=SC2317 # wait_until calls it
has_more_lines() {
    (($(wc -l <"$1") > $2))
}

start_wikis() {
    local profiler web_root
    web_root=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    for profiler in "${profilers[@]}"; do
        touch "$SCRATCH/$profiler.cpu"
        CPU_LOG=$SCRATCH/$profiler.cpu start php_with "$profiler" \
            "-dauto_prepend_file=$ROOT/bench/extension/prepend.php" \
            -S 127.0.0.1:0 -t "$web_root" 2>"$SCRATCH/$profiler.log"
        wait_until grep -q started "$SCRATCH/$profiler.log"
        port_of[$profiler]=$(sed -n 's/.*127.0.0.1:\([0-9]*\)) started/\1/p' "$SCRATCH/$profiler.log")
        fetch "$profiler" off
    done
}

# seconds PROFILER MODE: prints the CPU seconds of one run of $workload.
seconds() {
    if [[ $workload != mediawiki ]]; then
        script "$1" "$workload" "$2" | cut -d ' ' -f 1
        return
    fi
    # Measures from the end of one request to the end of the next, so start-up and shutdown count.
    fetch "$@"
    fetch "$@"
    tail -n 2 "$SCRATCH/$1.cpu" | awk 'NR == 2 { print $1 - last } { last = $1 }'
}

# play ROUNDS PROFILER.MODE...: adds each one's seconds in each round to a file of its name.
play() {
    local round player
    for ((round = 0; round < $1; round++)); do
        for player in $(shuf -e "${@:2}"); do
            seconds "${player%.*}" "${player#*.}" >>"$SCRATCH/$workload.$player"
        done
    done
}

# paired EXPRESSION PLAYER...: works out an awk expression for each round, in which a, b and c are the
# players' seconds. Sets `median` and `noise`.
paired() {
    local files=("${@:2}")
    read -r median noise < <(
        paste "${files[@]/#/$SCRATCH/$workload.}" |
            awk -v players=${#files[@]} "NF == players { a = \$1; b = \$2; c = \$3; print $1 }" | sort -g |
            awk '{ value[NR] = $1 } END {
                outside = int((NR - 1.96 * sqrt(NR)) / 2)
                if (outside < 1) outside = 1
                print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2,
                    (value[NR + 1 - outside] - value[outside]) / 2
            }'
    )
}

# row WHAT UNIT TARGET EXPRESSION PLAYER...: a target that lies within the noise is neither met nor missed.
row() {
    local median noise best worst
    paired "${@:4}"
    best=$(verdict "$median - $noise" "$3")
    worst=$(verdict "$median + $noise" "$3")
    [[ $best == "$worst" ]] || worst='within the noise'
    print_row "$1" "$(show_amount "$median" "$2")" "+/- $(show_amount "$noise" "$2")" '' "$3" "$worst"
}

measure() {
    local players=({none,again,ours,sampler}.off {none,ours,sampler}-jit.off tideways.wall ours.{wall,full})
    local percent='100 * (a / b - 1)' added='1000 * (a - b)' share='(a - c) / (b - c)'
    local samples=
    [[ $workload == parser || $workload == mediawiki ]] && samples=1
    [[ $samples ]] && players+=({ours,sampler,sampler-jit,excimer}.sample)
    if [[ $workload == mediawiki ]]; then
        # More rounds: a request is short, and other load on the machine varies its time by a third.
        play $((rounds * 4)) "${players[@]}" tideways.full
    else
        # Tideways takes seconds with CPU and memory.
        play "$slow_rounds" "${players[@]}" tideways.full
        play $((rounds - slow_rounds)) "${players[@]}"
    fi

    printf '\nThe extension on %s: CPU time added\n' "$workload"
    print_row '' figure noise '' target ''
    row 'PHP alone' ms '' '1000 * a' none.off
    row '  and a second time adds' % '' "$percent" again.off none.off
    row tracing ms '' "$added" ours.wall none.off
    row '  Tideways' ms '' "$added" tideways.wall none.off
    row '  as a ratio' '' "<= 1/$([[ $workload == mediawiki ]] && echo 4 || echo 2)" "$share" \
        ours.wall tideways.wall none.off
    row 'tracing with CPU and memory' ms '' "$added" ours.full none.off
    row '  Tideways' ms '' "$added" tideways.full none.off
    row '  as a ratio' '' '<= 1/20' "$share" ours.full tideways.full none.off
    row idle % '' "$percent" ours.off none.off
    row '  with the JIT' % '' "$percent" ours-jit.off none-jit.off
    row 'idle, xhprof.tracing = 0' % '<= 1' "$percent" sampler.off none.off
    row '  with the JIT' % '<= 1' "$percent" sampler-jit.off none-jit.off
    [[ $samples ]] || return 0
    row 'sampling at 1 ms' % '' "$percent" ours.sample none.off
    row 'sampling at 1 ms, xhprof.tracing = 0' % '' "$percent" sampler.sample none.off
    row '  Excimer' % '' "$percent" excimer.sample none.off
    row '  more than Excimer' points '<= 1' '100 * (a - b) / c' {sampler,excimer}.sample none.off
    row 'sampling, xhprof.tracing = 0, JIT' % '' "$percent" sampler-jit.sample none-jit.off
}

# instructions PROFILER TIMES: prints how many PHP executes to start, and to run $workload so often.
instructions() {
    local options
    mapfile -t options <"$SCRATCH/$1.options"
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file="$SCRATCH/counts" \
        php "${options[@]}" "$ROOT/bench/extension/workload.php" "$workload" off "$2" &>/dev/null
    sed -n 's/^summary: //p' "$SCRATCH/counts"
}

# A count of instructions has no noise, so it shows 1 % even on a busy machine.
count_idle_instructions() {
    local workload=calls jit profiler
    local -A count
    heading "Instructions that the idle extension adds to $workload"
    for jit in '' -jit; do
        for profiler in none ours sampler; do
            count[$profiler]=$(($(instructions "$profiler$jit" 1) - $(instructions "$profiler$jit" 0)))
        done
        figure "by default${jit:+, with the JIT}" "100 * (${count[ours]} / ${count[none]} - 1)" %
        figure "xhprof.tracing = 0${jit:+, with the JIT}" "100 * (${count[sampler]} / ${count[none]} - 1)" % '<= 1'
    done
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

for profiler in "${profilers[@]}"; do
    options_for "$profiler" >"$SCRATCH/$profiler.options"
done
for workload in "${workloads[@]}"; do
    [[ $workload != mediawiki ]] || start_wikis
    measure
done
note "$rounds rounds, or $((rounds * 4)) on MediaWiki; $slow_rounds for Tideways with CPU and memory on a script"
note 'Tideways uses rdtsc'
[[ " ${workloads[*]} " != *' calls '* ]] || count_idle_instructions
[[ ${WORKLOADS-} ]] || measure_exactness
