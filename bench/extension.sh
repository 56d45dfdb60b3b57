#!/usr/bin/env bash
# What the extension adds to a PHP program's CPU time, beside Tideways and Excimer.
# Set WORKLOADS to run only some workloads, PARTS for only some of tracing, metered, idle and
# sampling, and ROUNDS to change how often each is repeated.
#
# Each profiler has a web server of its own, all on one core. A round sends each one request, in a
# random order. A figure is the median, over the rounds, of what the profiler added in that round. The
# number after it is its noise: half the width of the median's 95 % confidence interval.
source "$(dirname "$0")/lib.bash"

read -ra workloads <<<"${WORKLOADS:-calls parser twig mediawiki}"
read -ra parts <<<"${PARTS:-tracing metered idle sampling}"
rounds=${ROUNDS:-300}
# A process can be lucky in where its memory lies, so the servers are replaced after so many rounds.
rounds_per_server=50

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
    exec taskset -c "$TOOL_CORE" php "${options[@]}" "${@:2}"
}

# script PROFILER ARGUMENT...: runs workload.php with those arguments.
script() {
    (php_with "$1" "$ROOT/bench/extension/workload.php" "${@:2}")
}

# play_on_new_servers ROUNDS PLAYER...
play_on_new_servers() {
    local web_root=$ROOT/bench/extension path="/index.php?workload=$workload" player log server
    local servers=() ports=()
    [[ $workload != mediawiki ]] || web_root=$wiki path='/index.php?title=Main_Page'
    for player in "${@:2}"; do
        log=$(mktemp "$SCRATCH/server.XXXXXX")
        start php_with "${player%.*}" "-dauto_prepend_file=$ROOT/bench/extension/prepend.php" \
            -q -S 127.0.0.1:0 -t "$web_root" 2>"$log"
        servers+=("$STARTED")
        wait_until grep -q started "$log"
        ports+=("$SCRATCH/$player=$(sed -n 's/.*127.0.0.1:\([0-9]*\)) started/\1/p' "$log")")
    done
    taskset -c "$TOOL_CORE" php -n "$ROOT/bench/extension/play.php" "$1" "$path" "${ports[@]}"
    for server in "${servers[@]}"; do
        stop "$server"
    done
}

# play ROUNDS PROFILER.MODE...: writes each player's seconds in each round to a file of its name.
play() {
    local left
    rm -f "$SCRATCH"/*.{off,wall,full,sample,net}
    for ((left = $1; left > 0; left -= rounds_per_server)); do
        play_on_new_servers $((left < rounds_per_server ? left : rounds_per_server)) "${@:2}"
    done
}

percent='100 * (a / b - 1)' added='1000 * (a - b)' share='(a - c) / (b - c)'

# Tideways calibrates its clock in every request, which would swamp a short workload. So tracing is
# compared without what an empty request takes, and on MediaWiki with it too.
# compare_tracers WHAT MODE TARGET
compare_tracers() {
    paired_row "$1" ms '' "$added" "ours.$2.net" none.off.net
    paired_row '  Tideways' ms '' "$added" "tideways.$2.net" none.off.net
    paired_row '  as a ratio' '' "$3" "$share" {ours,tideways}."$2.net" none.off.net
    [[ $workload != mediawiki ]] ||
        paired_row "  with each request's fixed costs" '' "$3" "$share" {ours,tideways}."$2" none.off
}

measure_tracing() {
    local target='<= 1/2'
    [[ $workload != mediawiki ]] || target='<= 1/4'
    play $(((rounds + 2) / 3)) none.off {ours,tideways}.wall
    paired_row 'PHP alone' ms '' '1000 * a' none.off
    paired_row 'an empty request with Tideways' ms '' "$added" tideways.wall{,.net}
    compare_tracers tracing wall "$target"
}

# Tideways is slow here, and few rounds are enough.
measure_metered() {
    play $(((rounds + 9) / 10)) none.off {ours,tideways}.full
    compare_tracers 'tracing with CPU and memory' full '<= 1/20'
}

measure_idle() {
    play "$rounds" {none,again,ours,sampler}.off
    paired_row 'PHP alone a second time' % '' "$percent" again.off none.off
    paired_row idle % '' "$percent" ours.off none.off
    paired_row 'idle, xhprof.tracing = 0' % '<= 1' "$percent" sampler.off none.off
    play "$rounds" {none,ours,sampler}-jit.off
    paired_row 'idle, JIT' % '' "$percent" ours-jit.off none-jit.off
    paired_row 'idle, xhprof.tracing = 0, JIT' % '<= 1' "$percent" sampler-jit.off none-jit.off
}

measure_sampling() {
    [[ $workload == parser || $workload == mediawiki ]] || return 0
    play "$rounds" none.off {ours,sampler,excimer}.sample
    paired_row 'sampling at 1 ms' % '' "$percent" ours.sample none.off
    paired_row 'sampling at 1 ms, xhprof.tracing = 0' % '' "$percent" sampler.sample none.off
    paired_row '  Excimer' % '' "$percent" excimer.sample none.off
    paired_row '  more than Excimer' points '<= 1' '100 * (a - b) / c' {sampler,excimer}.sample none.off
    play $(((rounds + 2) / 3)) none-jit.off sampler-jit.sample
    paired_row 'sampling, xhprof.tracing = 0, JIT' % '' "$percent" sampler-jit.sample none-jit.off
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
            count[$profiler]=$(($(instructions "$profiler$jit" 5) - $(instructions "$profiler$jit" 0)))
        done
        figure "by default${jit:+, with the JIT}" "100 * (${count[ours]} / ${count[none]} - 1)" %
        figure "xhprof.tracing = 0${jit:+, with the JIT}" "100 * (${count[sampler]} / ${count[none]} - 1)" % '<= 1'
    done
}

measure_exactness() {
    local used reported once tenfold
    heading "The extension's own figures"
    for workload in calls parser twig; do
        read -r used reported _ < <(script ours "$workload" full 20)
        figure "cpu against getrusage, $workload" "100 * sqrt(($reported / $used - 1) ^ 2)" % '<= 5'
    done
    read -r _ _ once < <(script ours twig wall 10)
    read -r _ _ tenfold < <(script ours twig wall 100)
    compare 'peak memory at ten times the calls' "$tenfold / 1024" 'once' "$once / 1024" MiB '<= 1.02'
}

for profiler in "${profilers[@]}"; do
    options_for "$profiler" >"$SCRATCH/$profiler.options"
done
for workload in "${workloads[@]}"; do
    [[ $workload != mediawiki ]] || wiki=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    printf '\nThe extension on %s: CPU time added to a request\n' "$workload"
    print_row '' figure noise '' target ''
    for part in "${parts[@]}"; do
        "measure_$part"
    done
done
note "$rounds rounds; a third of that for tracing, and a tenth with CPU and memory"
note 'Tideways uses rdtsc'
[[ " ${workloads[*]} " == *' calls '* && -z ${PARTS-} ]] || exit 0
count_idle_instructions
measure_exactness
