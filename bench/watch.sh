#!/usr/bin/env bash
# Whether `xhstack watch` catches planted stalls, what it costs its target, and whether its memory
# grows. It takes about eight minutes. WATCH_SECONDS=3 makes a short run, with less exact costs.
# WATCH_KEYS is how many keys Redis has: enough for KEYS to take 100 ms, a million unless set.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"

DURATION=${WATCH_SECONDS:-60}
TWO_PERIODS=$(calc '2 / 99')
cd "$SCRATCH"

client() {
    php "$ROOT/bench/watch/client.php" "$@"
}

# start_watch NAME OPTION...: its lines go to NAME.caught.
start_watch() {
    start "$XHSTACK" watch --slower-than 100ms --format json -o "$1" "${@:2}" >"$1.caught" 2>"$1.log"
    WATCH=$STARTED
    wait_until grep -q 'watching for' "$1.log"
}

start_pool() {
    printf '%s\n' '[global]' "error_log = $PWD/fpm.log" '[www]' "listen = $PWD/fpm.sock" \
        'pm = static' 'pm.max_children = 4' >fpm.conf
    start "/usr/sbin/php-fpm$(php -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')" -n \
        --nodaemonize --allow-to-run-as-root --fpm-config "$PWD/fpm.conf"
    wait_until test -S fpm.sock
}

# Compares NAME.caught with NAME.planted, and with NAME.delays, which has what a client saw.
score() {
    local planted caught wrong_times worst others false
    read -r planted caught wrong_times worst others false < <(jq -nr --argjson slack "$TWO_PERIODS" \
        --slurpfile planted "$1.planted" --slurpfile caught "$1.caught" --slurpfile delays "$1.delays" \
        -f "$ROOT/bench/watch/score.jq")
    figure 'planted stalls caught, with their cause' "$caught" '' "== $planted"
    figure 'those off by over two sampling periods' "$wrong_times" '' '== 0'
    figure 'largest error of a start or a length' "$worst" s
    figure 'other stalls, which a client also saw' "$others" ''
    figure 'other stalls, which no client saw' "$false" '' '== 0'
    note "$(tail -n 1 "$1.log")"
}

cpu_ns_of_watch() {
    cat "/proc/$WATCH"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# pin CORES PID...: all their threads, and those of their children.
pin() {
    local pid children
    for pid in "${@:2}"; do
        taskset -acp "$1" "$pid" >/dev/null
        read -ra children <"/proc/$pid/task/$pid/children" || true
        pin "$1" "${children[@]}"
    done
}

# show_loss WHAT KIND SOCKET CLIENT_CORES
show_loss() {
    local loss error
    read -r loss error < <(taskset -c "$4" php "$ROOT/bench/watch/client.php" "cost-$2" "$3" "$DURATION" "$WATCH")
    figure "$1" "$loss" % '< 1'
    note "median of 50 ms turns with watch running and paused; standard error $error %"
}

# show_cost KIND SOCKET PID...: those are the server and its load.
show_cost() {
    local before seconds=$((DURATION / 6 + 2))
    client "load-$1" "$2" 3 # names are looked up only at first
    before=$(cpu_ns_of_watch)
    client "load-$1" "$2" "$seconds"
    figure 'its own share of a core' "($(cpu_ns_of_watch) - $before) / 1e7 / $seconds" %
    show_loss 'throughput lost, sharing the cores' "$1" "$2" "$ALL_CORES"
    pin "$TARGET_CORE" "${@:3}"
    pin "$TOOL_CORE" "$WATCH"
    show_loss 'throughput lost, with a core for watch' "$1" "$2" "$TARGET_CORE"
    pin "$ALL_CORES" "${@:3}"
}

memory_of_watch() {
    awk '/^RssAnon/ { print $2 / 1024 }' "/proc/$WATCH/status"
}

catch_in_redis() {
    heading 'Twenty stalls in Redis, under redis-benchmark'
    start php "$ROOT/bench/watch/client.php" probe-redis "$REDIS_SOCKET" >redis.delays
    local probe=$STARTED
    start_watch redis -p "$REDIS"
    client stall-redis "$REDIS_SOCKET" 20 >redis.planted
    stop "$WATCH"
    stop "$probe"
    score redis
}

catch_in_pool() {
    heading 'One slow request in 200, under PHP-FPM'
    start_watch pool -p "$POOL" --children
    client stall-pool fpm.sock 20 >pool.planted 2>pool.delays
    stop "$WATCH"
    score pool
}

# A stall every second keeps the saving at work too.
show_memory() {
    local tenth=$((DURATION < 20 ? 3 : DURATION / 5)) early
    start_watch memory -p "$REDIS" --max-disk 1
    start redis-cli -s "$REDIS_SOCKET" -r -1 -i 1 debug sleep 0.15 >/dev/null
    sleep "$tenth"
    early=$(memory_of_watch)
    sleep $((9 * tenth))
    compare "its memory after $((10 * tenth)) s" "$(memory_of_watch)" "after $tenth s" "$early" MiB '<= 1.1'
    stop "$STARTED"
    stop "$WATCH"
}

start_redis --enable-debug-command yes --busy-reply-threshold 600000
REDIS=$STARTED
redis-cli -s "$REDIS_SOCKET" debug populate "${WATCH_KEYS:-1000000}" >/dev/null
start redis-benchmark -s "$REDIS_SOCKET" -t set,get -r 1000 -l -q &>/dev/null
LOAD=$STARTED
catch_in_redis
start_watch cost -p "$REDIS"
show_cost redis "$REDIS_SOCKET" "$REDIS" "$LOAD"
stop "$WATCH"
show_memory
stop "$LOAD"
stop "$REDIS"

start_pool
POOL=$STARTED
catch_in_pool
start_watch cost -p "$POOL" --children
show_cost pool fpm.sock "$POOL"
