#!/usr/bin/env bats
# The threads of Go and Node. Java and other versions of Go are in .ci/suites/runtimes.bats.

load lib/common
load lib/symbols
load lib/runtimes

setup_file() {
  build_go system "$BATS_FILE_TMPDIR/plain" 0
  build_go system "$BATS_FILE_TMPDIR/stripped" 0 -ldflags='-s -w'
  build_go system "$BATS_FILE_TMPDIR/with-c" 1
}

@test "Go's frames, lines and inlined calls are those that its runtime gives, even when stripped" {
  assert_go_agrees_with_its_runtime "$BATS_FILE_TMPDIR/plain"
  assert_go_agrees_with_its_runtime "$BATS_FILE_TMPDIR/stripped"
}

@test "Go's stacks are whole across the vDSO, systemstack, mcall and morestack, in cpu mode" {
  assert_go_crosses_stacks "$BATS_FILE_TMPDIR/stripped" cpu
}

@test "Go's stacks are whole across the vDSO, systemstack, mcall and morestack, in wall mode" {
  assert_go_crosses_stacks "$BATS_FILE_TMPDIR/plain" wall
}

@test "Go's stacks are whole through C, and through a callback that has moved the goroutine's stack" {
  assert_go_crosses_c "$BATS_FILE_TMPDIR/with-c"
}

@test "a stop of all threads at once also copies the goroutine's stack" {
  park "$BATS_FILE_TMPDIR/with-c" c-park
  is_whole_in_c() { dump --stop "$PID" && [[ $(cgo_chain) == c_park*runtime.goexit ]]; }
  eventually is_whole_in_c
}

@test "an ordinary user gets Go's stacks whole across the vDSO" {
  become_ordinary
  cp "$BATS_FILE_TMPDIR/stripped" .
  start_ready "${AS_USER[@]}" ./stripped clock
  sample_until clock_gettime wall
  assert_chains 'time\.now.*clock_gettime' "${GO_ROOT}main\.clock;time\.Now;"
}

@test "a Go program whose table is damaged gets no names, and its stacks are marked as cut" {
  offset=$(readelf -SW "$BATS_FILE_TMPDIR/stripped" | sed -n 's/.*gopclntab *PROGBITS *[^ ]* //p' | cut -d ' ' -f 1)
  cp "$BATS_FILE_TMPDIR/stripped" program
  # The number of functions, which the runtime itself doesn't use.
  printf '\377\377\377\377' | dd of=program bs=1 seek=$((0x$offset + 12)) conv=notrunc status=none
  park ./program park
  dump "$PID"
  assert_matches "$(whole_chain)" '^[? ]+$'
  assert_matches "$(cut_reason)" .
}

NODE=(node --no-turbo-inlining --interpreted-frames-native-stack)

# Shortens the script's own functions to "@inner", whichever compiler made them.
own_functions() {
  sed -E 's/[A-Za-z]+:[~^+*]*(main|outer|inner|leaf|park) [^ ;]*chains\.mjs:[0-9:]+/@\1/g'
}

@test "Node's frames are those that it gives itself" {
  # A frame whose optimised code was dropped goes on without a name of its own.
  park "${NODE[@]}" --no-opt --perf-basic-prof "$RUNTIMES/chains.mjs" park
  eventually is_in FutexEmulation
  assert_equal "$(whole_chain | own_functions | grep -oE '@[a-z]+' | tr -d @ | xargs)" \
    "$(sed -n 's/^frame //p' "$LOG" | xargs)"
  assert_equal "$(jq -c '[.processes[0].threads[] | .truncated // empty]' dump.json)" '[]'
}

@test "Node's stacks are whole and skip no frame, also in prologues and in builtins without a frame" {
  local nameless='Builtins?[_:]InterpreterEntryTrampoline' builtins='((Builtin|Bytecode)[^;]*;)*'
  start_ready "${NODE[@]}" --perf-basic-prof "$RUNTIMES/chains.mjs"
  for mode in cpu wall; do
    sample_until 'Builtins?[_:]StringLessThan' $mode
    own_functions <chains.folded >chains
    assert_chains '@inner' "^_start;.*;(@main|$nameless);$builtins(@outer|$nameless);$builtins@inner[; ]"
    assert_chains '@leaf' ";(@inner|$nameless);$builtins@leaf[^@]*$"
    assert_chains 'StringLessThan' ";(@leaf|$nameless);${builtins}[^;]*StringLessThan"
  done
}

@test "Node's stacks are whole without a perf map too" {
  [[ $(ldd "$(command -v node)") != *libnode* ]] || skip "a distribution's Node is stripped"
  park "${NODE[@]}" --always-sparkplug --no-opt "$RUNTIMES/chains.mjs" park
  eventually is_in FutexEmulation
  assert_equal "$(cut_reason)" ""
}

@test "at every instruction of code like V8's builtins, the stack is right or is marked as cut" {
  [[ $HOSTTYPE == x86_64 ]] || skip "its instructions are x86-64's"
  gcc -nostdlib -static-pie -Wl,--export-dynamic,-Bsymbolic -o builtins "$RUNTIMES/builtins.S"
  run -0 "$BUILD/tests/proof/check-steps" ./builtins
  assert_equal "$output" "50 whole stacks in 61 steps; 0 wrong"
}

@test "Node without a perf map has its JIT code called that, and one warning says how to get names" {
  start_ready "${NODE[@]}" "$RUNTIMES/chains.mjs"
  sample_until '\[JIT code]' wall
  assert_equal "$(grep -c "start process $PID with 'node --perf-basic-prof" errors)" 1
}

@test "other JIT code without a perf map is called that too" {
  park "$TARGETS/frames" jit
  rm "/tmp/perf-$PID.map"
  xhstack record -p "$PID" -n 5 -o jit.folded 2>errors
  assert_contains "$(<jit.folded)" "run_generated;[JIT code]"
  assert_equal "$(grep -c "process $PID runs JIT code.*/tmp/perf-PID.map" errors)" 1
  dump "$PID"
  assert_equal "$(jq -c '[.processes[0].threads[0].frames[] | select(.jit).function]' dump.json)" '[null]'
}

@test "PHP's compiled regular expressions bring no advice to write a perf map" {
  # shellcheck disable=SC2016 # for PHP
  start_ready php -n -r 'echo "ready\n"; for ($text = str_repeat("ab", 500);;) preg_match("/[ab]*c/", "$text c");'
  sample_until '\[JIT code]' wall
  assert_equal "$(grep -c 'perf map' errors)" 0
}
