# For the tests of unwinding, names and core files.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

SOURCES=$ROOT/tests/targets

# The numbers of clone, vfork and clone3, and the chain of the scenario "registers" in frames.c.
CLONE_CALLS='56|58|435' BASED_ON=(based_on_{r15,r14,r13,r12,rbx,rbp})
[[ $HOSTTYPE != aarch64 ]] || CLONE_CALLS='220|435' BASED_ON=(based_on_x{28,27,20,19,29})

# is_blocked TID: it is asleep, or waits in the system call clone, vfork or clone3.
is_blocked() {
  grep -q '^State:.S' "/proc/$1/status" || grep -qE "^($CLONE_CALLS) " "/proc/$1/syscall"
}

other_threads_are_blocked() {
  local task
  for task in "/proc/$1"/task/*; do
    [[ ${task##*/} == "$1" ]] || is_blocked "${task##*/}" || return
  done
}

# park COMMAND...: starts it, and waits until its main thread blocks after saying "ready".
park() {
  start_ready "$@"
  eventually is_blocked "$PID"
}

is_deadlocked() {
  xhstack dump --names-only "$1" >threads.txt
  (($(grep -c ' pthread_mutex_lock ' threads.txt) >= 2))
}

# dump ARGUMENT...: leaves the JSON in dump.json, and what went to standard error in errors.
# An empty file is a failure, since `jq -e` would succeed on it.
dump() {
  "${AS_USER[@]}" xhstack dump --format json "$@" >dump.json 2>errors && [[ -s dump.json ]]
}

# chain [THREAD]: the last dump's functions, innermost first, with "?" for one that has no name.
# It leaves out libc, the dynamic linker, signal frames and run_scenario.
chain() {
  jq -r --argjson thread "${1:-0}" '[.processes[0].threads[$thread].frames[]
    | select(.module // "" | test("/(libc\\.so|ld-linux)") | not)
    | .function // "?" | select(. != "run_scenario" and . != "<signal handler called>")] | join(" ")' dump.json
}

# whole_chain [THREAD]: the same, with nothing left out.
whole_chain() {
  jq -r --argjson thread "${1:-0}" \
    '[.processes[0].threads[$thread].frames[] | '"$NO_CANCEL"' | .function // "?"] | join(" ")' dump.json
}

# cut_reason [THREAD]: empty if the stack reached its root.
cut_reason() {
  jq -r --argjson thread "${1:-0}" '.processes[0].threads[$thread].truncated // ""' dump.json
}

# place FUNCTION: "file:line" of its first frame, without the folder; empty if unknown.
place() {
  jq -r --arg name "$1" 'first(.processes[0].threads[].frames[] | select(.function == $name))
    | select(.file) | "\(.file | sub(".*/"; "")):\(.line)"' dump.json
}

# line_with TEXT FILE: "file:line" in a target's source.
line_with() {
  echo "$2:$(grep -nF -m 1 "$1" "$SOURCES/$2" | cut -d : -f 1)"
}

# assert_whole_chain CHAIN: dumps $PID; the stack must be that, and reach its root.
assert_whole_chain() {
  dump "$PID"
  assert_equal "$(chain 0)" "$1"
  assert_equal "$(cut_reason 0)" ""
}

# assert_gdb_agrees GDB_ARGUMENT...: with the last dump.
assert_gdb_agrees() {
  # The script's last line is the verdict. gdb's own status says nothing about that.
  OUR_DUMP=dump.json gdb -nx -batch -iex 'set auto-load off' -iex 'set debuginfod enabled off' "$@" \
    -x "$ROOT/tests/cli/lib/agree_with_gdb.py" >gdb.log 2>&1 || true
  grep -E '^agreed on [1-9]' gdb.log || { cat gdb.log >&2 && return 1; }
}

# build_frames OUTPUT COMPILER [FLAG...]
build_frames() {
  "${@:2}" -O2 -g -D_GNU_SOURCE -pthread -o "$1" "$SOURCES/frames.c" "$SOURCES/frames_$HOSTTYPE.S"
}

build_id() {
  readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# From here on, `dump` and "${AS_USER[@]}" COMMAND run without privileges, in a folder that such a
# user can reach, with copies of xhstack and the targets named.
AS_USER=()
become_ordinary() {
  ORDINARY_HOME=$(mktemp -d /tmp/xhstack-test.XXXXXX)
  chmod 777 "$ORDINARY_HOME"
  cd "$ORDINARY_HOME" || return
  cp "$BUILD/xhstack" "${@/#/$TARGETS/}" .
  PATH=$ORDINARY_HOME:$PATH
  ((EUID != 0)) || AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

teardown() {
  common_teardown
  local pid
  for pid in "${started[@]}"; do
    rm -f "/tmp/perf-$pid.map"
  done
  [[ -z ${ORDINARY_HOME-} ]] || rm -rf "$ORDINARY_HOME"
}
