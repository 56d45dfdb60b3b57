#!/usr/bin/env bats
# A wait in a function without a frame. On aarch64 its caller is only in the link register, which
# /proc doesn't show.

load lib/common
load lib/symbols
load lib/stacks

setup() {
  common_setup
  mkfifo turns
  park "$TARGETS/leaf" turns
}

take_a_turn() {
  local sleeps
  sleeps=$(sleeps_of "$PID")
  printf x >turns
  eventually has_slept "$PID" "$sleeps"
}

@test "a function without a frame has its caller, with BPF or a stop" {
  for where in first second; do
    for how in env "$WITHOUT bpf"; do
      $how xhstack dump --format json "$PID" >dump.json
      assert_equal "$(chain)" "takes_turns main _start"
      assert_equal "$(place takes_turns)" "$(line_with "the $where place" leaf.c)"
    done
    eventually is_blocked "$PID"
    take_a_turn
  done
}

@test "with neither, its stack is whole or marked as cut" {
  "$WITHOUT" bpf xhstack dump --format json --no-stop "$PID" >dump.json || true
  expected='syscall takes_turns main .* _start, $'
  [[ $HOSTTYPE != aarch64 ]] || expected='syscall, the rest needs a stop, and stops are off$'
  assert_matches "$(whole_chain), $(cut_reason)" "^$expected"
}

@test "a recording stops it seldom while it rests, and never takes one of its callers for the other" {
  target=$PID
  start "$WITHOUT" bpf xhstack record -p "$PID" -r 100 -o leaf.pb.gz
  recorder=$PID PID=$target
  eventually catches_interrupts "$recorder"
  eventually has_slept "$recorder" $(($(sleeps_of "$recorder") + 150))
  take_a_turn
  eventually has_slept "$recorder" $(($(sleeps_of "$recorder") + 150))
  kill -INT "$recorder"
  wait "$recorder"
  assert_between "$(sleeps_of "$PID")" 1 40
  xhstack convert leaf.pb.gz -o leaf.callgrind
  for where in first second; do
    line=$(line_with "the $where place" leaf.c)
    grep -E "^${line#*:} [1-9]" leaf.callgrind
  done
}
