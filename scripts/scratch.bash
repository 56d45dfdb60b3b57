# For scripts that run the product on real programs: a scratch folder and background processes,
# all gone when the script ends, however it ends. Source it after lib.bash.
# shellcheck disable=SC2034 # the variables are for the scripts that source this file

XHSTACK_BUILD=$(realpath -m "${XHSTACK_BUILD:-$ROOT/build}")
XHSTACK=$XHSTACK_BUILD/xhstack
XHPROF_SO=$XHSTACK_BUILD/xhprof.so
SCRATCH=$(mktemp -d -t xhstack.XXXXXX)

# Runs COMMAND in the background, and leaves its process id in STARTED.
start() {
    "$@" </dev/null &
    STARTED=$!
}

# Ends a process that `start` started, by force if it lingers.
stop() {
    local tries
    kill "$1" 2>/dev/null || return 0
    for ((tries = 0; tries < 250; tries++)); do
        kill -0 "$1" 2>/dev/null || break
        sleep 0.02
    done
    ((tries < 250)) || kill -KILL "$1" 2>/dev/null || true
    wait "$1" 2>/dev/null || true
}

# Starts Redis on the Unix socket $REDIS_SOCKET, and waits until it answers.
# shellcheck disable=SC2120 # further options for Redis are optional
start_redis() {
    REDIS_SOCKET=$(mktemp -u "$SCRATCH/redis.XXXXXX")
    start "$ROOT/scripts/redis-server" --port 0 --unixsocket "$REDIS_SOCKET" --save '' \
        --dir "$SCRATCH" --logfile redis.log "$@"
    wait_until redis-cli -s "$REDIS_SOCKET" ping
}

clean_up() {
    local pid
    for pid in $(jobs -pr); do
        stop "$pid"
    done
    rm -rf --one-file-system "$SCRATCH"
}

trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
