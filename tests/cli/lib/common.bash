# What every test of the command shares. `load lib/common` gives it a set-up and a teardown; a
# file that defines its own calls common_setup and common_teardown from them.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
BUILD=$(cd "$ROOT" && realpath "${XHSTACK_BUILD:-build}")
DATA=$ROOT/tests/data
TARGETS=$BUILD/tests/targets
PATH=$BUILD:$PATH
export DEBUGINFOD_URLS=
unset COLUMNS NO_COLOR

# A jq filter on a frame. From 2.41 on, glibc makes blocking calls through helpers with such names.
NO_CANCEL='select(.function // "" | contains("syscall_cancel") | not)'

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

# eventually COMMAND...: repeats it until it succeeds, for up to 30 seconds, or $TEST_PATIENCE.
eventually() {
  local deadline=$((SECONDS + ${TEST_PATIENCE:-30}))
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

# assert_exits STATUS PID: waits for a process that the test started, which must end that way.
assert_exits() {
  local status=0
  wait "$2" || status=$?
  assert_equal "exit status $status" "exit status $1"
}

# end_with SIGNAL [STATUS]: sends it to $PID, which must still be running, and then exit with
# STATUS (0 unless given).
end_with() {
  kill -s "$1" "$PID" && assert_exits "${2:-0}" "$PID"
}

# jq_of OPTION FILTER COMMAND...: runs jq on the command's output. If the command fails or prints
# nothing, this prints a complaint instead, since an exit status is lost inside "$(...)".
jq_of() {
  local json status=0
  json=$("${@:3}") || status=$?
  if ((status != 0)) || [[ -z $json ]]; then
    echo "no JSON: exit status $status"
    return 1
  fi
  jq "$1" "$2" <<<"$json"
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

# assert_lacks TEXT PART: an empty TEXT fails too, as a command that did nothing would give that.
assert_lacks() {
  [[ $1 ]] || { echo "expected some text without: $2" >&2 && return 1; }
  [[ $1 != *"$2"* ]] || { printf 'expected no: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

assert_matches() {
  [[ $1 =~ $2 ]] || { printf 'expected to match: %s\nactual: %s\n' "$2" "$1" >&2 && return 1; }
}

# assert_between VALUE LOWEST HIGHEST, for whole numbers.
assert_between() {
  # Bash's arithmetic would take a word such as "null" for 0.
  assert_matches "$1" '^-?[0-9]+$' || return
  (($1 >= $2 && $1 <= $3)) || { echo "expected $2 to $3, got $1" >&2 && return 1; }
}
