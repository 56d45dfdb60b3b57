# What every test of the command shares. `load lib/common` gives it a set-up and a teardown; a
# file that defines its own calls common_setup and common_teardown from them.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$(cd "$ROOT" && realpath "${XHSTACK_BUILD:-build}")
DATA=$ROOT/tests/data
TARGETS=$BUILD/tests/targets
PATH=$BUILD:$PATH
export DEBUGINFOD_URLS=
unset COLUMNS NO_COLOR

common_setup() {
  cd "$BATS_TEST_TMPDIR" || return
  started=()
}

common_teardown() {
  local pid
  for pid in "${started[@]}"; do
    kill -KILL -- "-$pid" 2>/dev/null || kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
}

setup() { common_setup; }
teardown() { common_teardown; }

# start COMMAND...: runs it in a process group of its own until the test ends. Sets PID, and LOG
# to the file that holds what it prints.
start() {
  LOG=$(mktemp -p "$BATS_TEST_TMPDIR" log.XXXXXX)
  setsid "$@" </dev/null >"$LOG" 2>&1 3>&- &
  PID=$!
  started+=("$PID")
}

# eventually COMMAND...: repeats it until it succeeds, for up to 30 seconds.
eventually() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "never succeeded: $*" >&2 && return 1; }
    sleep 0.02
  done
}

# start_ready COMMAND...: as `start`, then waits until it prints "ready".
start_ready() {
  start "$@"
  eventually grep -q '^ready' "$LOG"
}

# start_redis [OPTION...]: as `start`, for a Redis on the Unix socket $REDIS_SOCKET.
start_redis() {
  REDIS_SOCKET=$BATS_TEST_TMPDIR/redis.sock
  start "$ROOT/scripts/redis-server" --port 0 --unixsocket "$REDIS_SOCKET" --save '' "$@"
  eventually redis-cli -s "$REDIS_SOCKET" ping >/dev/null 2>&1
}

needs_root() {
  ((EUID == 0)) || skip "needs root: $1"
}

assert_equal() {
  [[ $1 == "$2" ]] || { printf 'expected: %s\nactual:   %s\n' "$2" "$1" >&2 && return 1; }
}

assert_contains() {
  [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

assert_lacks() {
  [[ $1 != *"$2"* ]] || { printf 'expected no: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

assert_matches() {
  [[ $1 =~ $2 ]] || { printf 'expected to match: %s\nactual: %s\n' "$2" "$1" >&2 && return 1; }
}

# assert_between VALUE LOWEST HIGHEST, for whole numbers.
assert_between() {
  (($1 >= $2 && $1 <= $3)) || { echo "expected $2 to $3, got $1" >&2 && return 1; }
}
