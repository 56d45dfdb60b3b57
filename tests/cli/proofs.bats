#!/usr/bin/env bats
# Code without unwind tables is followed by its instructions. .ci/suites/musl.bats has more.

load lib/common
load lib/symbols
load lib/proofs

setup() {
  common_setup
  [[ $(uname -m) == x86_64 ]] || skip ".ci/suites/aarch64 has the cases for that CPU"
}

@test "the decoder agrees with objdump, and proofs with the unwind tables, throughout glibc" {
  assert_proofs_agree "$(gcc -print-file-name=libc.so.6)" 17
}

@test "a program built without unwind tables has whole stacks, at each level of optimisation" {
  for level in -O0 -O2 -Os; do
    gcc "$level" -fno-asynchronous-unwind-tables -D_GNU_SOURCE -pthread -o "program$level" "$SOURCES/awkward.c"
    park "./program$level" signal
    assert_whole_chain "handler_parked on_signal interrupted_spin main _start"
    park "./program$level" noreturn
    assert_whole_chain "noreturn_parked ends_in_call main _start"
  done
}

@test "a function with neither a symbol nor a table is named by its start" {
  gcc -O2 -fno-asynchronous-unwind-tables -D_GNU_SOURCE -pthread -o named "$SOURCES/awkward.c"
  strip -o stripped named
  park ./stripped noreturn
  run -0 xhstack "$PID"
  assert_contains "$output" "stripped+0x$(nm named | sed -n 's/^0*\(.*\) t ends_in_call$/\1/p')"
}

@test "where the frame pointer needs a stop that would do harm, the epilogue gives the caller if it can" {
  local xhstack=("$TARGETS/capture/without" bpf xhstack dump --format json)
  gcc -O2 -fno-omit-frame-pointer -D_GNU_SOURCE -pthread -o timed "$SOURCES/timed_wait.c"
  park ./timed fixed
  "${xhstack[@]}" "$PID" >dump.json 2>said
  assert_equal "$(chain)/$(cut_reason)/$(<said)" "fixed main _start//"
  park ./timed varying
  "${xhstack[@]}" "$PID" >dump.json 2>said
  assert_contains "$(<said)" 'some stacks are cut'
  assert_equal "$(chain)/$(cut_reason)" "varying/the rest needs a stop, which would interrupt its call"
}
