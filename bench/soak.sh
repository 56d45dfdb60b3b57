#!/usr/bin/env bash
# Continuous recording of a loaded PHP-FPM pool whose workers keep being replaced, while the
# extension profiles a share of the requests and the server goes down and comes back.
# It takes ten minutes, or SOAK_SECONDS.
# shellcheck source=bench/lib.bash
source "$(dirname "$0")/lib.bash"
unset {http,https,all}_proxy {HTTPS,ALL}_PROXY XHSTACK_PUSH_{USER,PASSWORD,TOKEN,TENANT}

DURATION=${SOAK_SECONDS:-600}
CYCLES=10
cd "$SCRATCH"
mkdir runs server

start_pool() {
    printf '%s\n' '[global]' "error_log = $PWD/fpm.log" '[www]' "listen = $PWD/fpm.sock" \
        'pm = static' 'pm.max_children = 4' 'pm.max_requests = 100' >fpm.conf
    start "/usr/sbin/php-fpm$(php -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')" -n \
        --nodaemonize --allow-to-run-as-root --fpm-config "$PWD/fpm.conf" -d "extension=$XHPROF_SO" \
        -d "xhprof.output_dir=$PWD/runs" -d xhprof.auto_share=0.05
    POOL=$STARTED
    wait_until test -S fpm.sock
}

# Prints one line for each request, until the file `enough` exists.
make_requests() {
    until [[ -e enough ]]; do
        env -i REQUEST_METHOD=GET "REQUEST_URI=/item/$RANDOM" "SCRIPT_FILENAME=$ROOT/bench/soak/page.php" \
            /usr/bin/cgi-fcgi -bind -connect fpm.sock 2>&1 | grep -o 'served by [0-9]*$' || echo failed
    done
}

start_server() {
    rm -f server/stop
    start php "$ROOT/tests/data/push/stand-in.php" "$PWD/server" "${PORT:-0}" >server.log
    SERVER=$STARTED
    wait_until grep -q ready server.log
    PORT=$(<server/port)
}

stop_server() {
    touch server/stop
    wait "$SERVER"
}

push_runs() {
    "$XHSTACK" push runs --delete --retries 0 --xhgui "http://127.0.0.1:$PORT" 2>>push.log || true
}

# watch CYCLE TENTHS: for that many tenths of a cycle, logs the memory and open files of xhstack
# and of the pool's master.
watch() {
    local i name
    for ((i = 0; i < $2; i++)); do
        sleep "$(calc "$DURATION / $CYCLES / 10")"
        for name in RECORDER POOL; do
            echo "$1 $(awk '/^RssAnon/ { print $2 / 1024 }' "/proc/${!name}/status")" \
                "$(find "/proc/${!name}/fd" -mindepth 1 2>/dev/null | wc -l)" >>"$name.usage"
        done
    done
}

# In turn, the server is stopped or answers 503. Each outage is long enough to overflow the queue.
run_cycles() {
    local cycle
    for ((cycle = 1; cycle <= CYCLES; cycle++)); do
        if ((cycle % 2)); then stop_server; else echo '503 1' >server/mode; fi
        push_runs
        watch "$cycle" 4
        if ((cycle % 2)); then start_server; else rm server/mode; fi
        push_runs
        watch "$cycle" 6
    done
}

# peak NAME COLUMN FIRST_CYCLE LAST_CYCLE: prints the highest value that `watch` logged then.
peak() {
    awk -v column="$2" -v first="$3" -v last="$4" \
        '$1 >= first && $1 <= last && $column > most { most = $column } END { print most }' "$1.usage"
}

show_growth() {
    compare "$2: memory, peak of the last cycles" "$(peak "$1" 2 8 10)" early "$(peak "$1" 2 2 4)" MiB '<= 1.1'
    compare "$2: open files, the same" "$(peak "$1" 3 8 10)" early "$(peak "$1" 3 2 4)" '' '<= 1.25'
}

show_results() {
    local samples delivered dropped received
    read -r samples delivered dropped < <(tr -d , <record.log |
        sed -n 's/^xhstack: \([0-9]*\) samples: \([0-9]*\) delivered \([0-9]*\) dropped.*/\1 \2 \3/p' |
        tail -n 1) || die "the recording gave no totals: $(tail -n 3 record.log)"
    received=$(jq -s 'map(select(.status == 200) | .total) | add // 0' server/requests)
    heading "A soak of $DURATION s, with $CYCLES outages of the server"
    figure 'requests served' "$(cat load.* | grep -c served)" '' '> 0'
    figure 'requests failed' "$(cat load.* | grep -c failed)" '' '== 0'
    figure 'workers that came and went' "$(sort -u load.* | grep -c served)" '' '> 4'
    figure 'workers that died of a signal' "$(grep -c 'exited on signal' fpm.log)" '' '== 0'
    figure 'samples taken' "$samples" '' '> 0'
    figure 'samples received by the server' "$received" '' "== $delivered"
    figure 'samples counted as dropped' "$dropped" ''
    figure 'samples unaccounted for' "$samples - $received - $dropped" '' '== 0'
    figure "the extension's runs, received" "$(find server -name '*.json' | wc -l)" '' \
        "== $(awk '$2 == "sent" { sum += $3 } END { print sum + 0 }' push.log)"
    figure "the extension's runs, left behind" "$(find runs -type f ! -name '.*' | wc -l)" '' '== 0'
    show_growth RECORDER xhstack
    show_growth POOL 'FPM master'
    note 'early is cycles 2 to 4, last 8 to 10; open files vary with the workers alive at the instant'
}

start_pool
start_server
start "$XHSTACK" record -p "$POOL" --children --pyroscope "http://127.0.0.1:$PORT" \
    --send-every "$(calc "$DURATION / 300")" --queue-size 0.04 2>record.log
RECORDER=$STARTED
clients=()
for client in 1 2 3; do
    start make_requests >"load.$client"
    clients+=("$STARTED")
done

run_cycles
touch enough
wait "${clients[@]}"
kill "$RECORDER"
wait "$RECORDER" || true # it exits with 1 after dropping samples
stop "$POOL"
push_runs
show_results
