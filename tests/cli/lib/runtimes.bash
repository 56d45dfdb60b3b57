# For the tests of Go, Java and Node. Load lib/symbols first.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

RUNTIMES=$ROOT/tests/targets/runtimes

# record_chains MODE: adds 300 rounds of $PID to chains.folded, and copies that to the file "chains"
# without Go's ".abi0".
record_chains() {
  "${AS_USER[@]}" xhstack record -p "$PID" --mode "$1" -r 997 -n 300 --names-only -o more.folded 2>errors
  cat more.folded >>chains.folded
  sed 's/\.abi0//g' chains.folded >chains
}

# samples_of PATTERN: how many samples have a chain that matches.
samples_of() {
  { grep -E "$1" chains || true; } | awk '{ sum += $NF } END { print sum + 0 }'
}

# assert_chains PART WHOLE: of the chains that match PART, most are whole, and all of those match
# WHOLE too.
assert_chains() {
  local all cut
  all=$(samples_of "$1") cut=$(samples_of "^\[truncated.*($1)")
  ((all > 0 && cut * 2 < all)) || { echo "$cut of $all are cut: $1" >&2 && cat chains >&2 && return 1; }
  assert_equal "$(grep -E "$1" chains | grep -v '^\[truncated' | grep -vE "$2")" ""
}

# sample_until PART MODE: records until enough chains match PART.
sample_until() {
  rm -f chains.folded
  eventually has_samples "$@"
}

has_samples() {
  record_chains "$2" && (($(samples_of "$1") >= 20))
}

# is_in FUNCTION: dumps $PID, whose first thread must be in that.
is_in() {
  dump "$PID" && [[ $(whole_chain) == *"$1"* ]]
}

# Go.

# build_go VERSION OUTPUT CGO_ENABLED [FLAG...], where VERSION may be "system".
# It builds a copy, since in a checkout Go would ask git for a version.
build_go() {
  local with=("$ROOT/scripts/with-go" "$1")
  [[ $1 != system ]] || with=(env "GOCACHE=$BATS_FILE_TMPDIR/cache")
  cp -r "$RUNTIMES/go" "$2.source"
  (cd "$2.source" && CGO_ENABLED=$3 "${with[@]}" go build -o "$2" "${@:4}")
}

GO_ROOT='^runtime\.goexit;runtime\.main;main\.main;main\.outer;'

# The functions, files and lines that Go's runtime printed are those of a dump.
assert_go_agrees_with_its_runtime() {
  local ours='.processes[0].threads[0].frames[] | "frame \(.function) \(.file) \(.line)"'
  park "$1" park
  eventually is_in syscall.read
  assert_equal "$(jq -r "$ours" dump.json | sed -n 's/\.abi0//; /main\.parked/,$p')" "$(grep ^frame "$LOG")"
  assert_equal "$(jq -c '[.processes[0].threads[] | .truncated // empty]' dump.json)" '[]'
  assert_contains "$(whole_chain)" "main.parked main.inlinedTwice main.inlined main.park "
  end_with KILL 137

  park "$1" fault
  eventually is_in syscall.read
  assert_equal "$(jq -r "$ours" dump.json | sed -n 's/\.abi0//; /runtime\.sigpanic/,$p')" \
    "$(sed -n '/runtime\.sigpanic/,/runtime\.goexit/p' "$LOG")"
  assert_contains "$(whole_chain)" " main.load main.fault "
  end_with KILL 137
}

# assert_go_crosses_stacks PROGRAM MODE
assert_go_crosses_stacks() {
  start_ready "$1" clock
  sample_until clock_gettime "$2"
  assert_chains 'time\.now.*clock_gettime' \
    "${GO_ROOT}main\.clock;time\.Now;(time\.runtimeNow;)?time\.now;(runtime\.(wall|nano)time1?;)*[_a-z]*clock_gettime"
  end_with KILL 137

  start_ready "$1" trace
  sample_until 'runtime\.callers\.func1' "$2"
  assert_chains 'runtime\.callers\.func1' \
    "${GO_ROOT}main\.trace;(runtime\.[cC]allers;)+runtime\.systemstack;runtime\.callers\.func1"
  end_with KILL 137

  start_ready "$1" grow
  sample_until 'runtime\.newstack' "$2"
  assert_chains 'runtime\.newstack' '^runtime\.morestack;runtime\.newstack'
  assert_chains 'runtime\.(park_m|newstack)' '^runtime\.(mcall;runtime\.park_m|morestack)'
  end_with KILL 137
}

# The frames of the first thread that are Go's or the test's own, without the wrappers of cgo.
cgo_chain() {
  whole_chain | sed 's/\.abi0//g' | tr ' ' '\n' |
    grep -E '^(c_|main\.[a-z]|runtime\.(asmcgocall|cgocall|cgocallback|goexit)$)' | uniq | xargs
}

has_cgo_chain() {
  dump "$PID" && [[ $(cgo_chain) == "$1" && -z $(cut_reason) ]]
}

assert_go_crosses_c() {
  local mode start='main.outer main.main runtime.goexit' call='runtime.asmcgocall runtime.cgocall'
  park "$1" c-park
  eventually has_cgo_chain "c_park $call main.parkInC $start"
  end_with KILL 137

  park "$1" callback
  eventually has_cgo_chain "main.parked main.calledBack runtime.cgocallback c_call_back $call main.callBack $start"
  end_with KILL 137

  start_ready "$1" c-spin
  for mode in cpu wall; do
    sample_until c_spin $mode
    assert_chains ';c_spin' \
      "${GO_ROOT}main\.spinInC;main\._Cfunc_c_spin;(runtime\.cgocall;)+runtime\.asmcgocall;(_cgo_[^;]*;)?c_spin"
  done
  end_with KILL 137
}
