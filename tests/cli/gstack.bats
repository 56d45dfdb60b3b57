#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr

load lib/common
load lib/stacks

setup() {
  common_setup
  ln -s "$BUILD/xhstack" gstack
  ln -s "$BUILD/xhstack" pstack
}

@test "gstack prints the same thread headings as gdb, highest thread first" {
  start_redis
  ./gstack "$PID" >ours
  gdb -q -nx -batch -p "$PID" -ex 'thread apply all bt' >theirs 2>&1
  assert_contains "$(head -n 1 ours)" '(Thread 0x'
  assert_equal "$(grep -o '^Thread [0-9]*' ours)" "$(grep -o '^Thread [0-9]*' theirs)"
  # Which thread gets which number has changed between versions of gdb.
  assert_equal "$(sed -n 's/^Thread [0-9]*//p' ours | sort)" "$(sed -n 's/^Thread [0-9]*//p' theirs | sort)"
  sed -n 's/^Thread .*(LWP \([0-9]*\)).*/\1/p' ours | tail -n 1 | grep -qx "$PID"
}

@test "every line of gstack's output is a heading, a frame, or the blank line after a stack" {
  start_asleep "$TARGETS/awkward" deadlock
  ./pstack "$PID" >out
  run -1 grep -vE '^(Thread [0-9]+ \(.*\):|#[0-9]+ +(0x[0-9a-f]{16} in )?[^ ]+ \(\)( at .+:[0-9]+| from /.+)?|)$' out
  assert_equal "$(grep -c '^$' out)" 3
  assert_equal "$(tail -n 1 out)" ''
  assert_equal "$(xhstack dump "$PID" --format gstack)" "$(cat out)"
}

@test "gstack shows an address only for the innermost of the frames that share it by inlining" {
  start_asleep "$TARGETS/awkward" deadlock
  run -0 ./gstack "$PID"
  assert_matches "$output" '#[0-9]+ +0x[0-9a-f]{16} in lock_both \(\) at [^ ]*awkward.c:[0-9]+.#[0-9]+ +lock_a_then_b \(\) at '
}

@test "gstack shows a signal frame as gdb does" {
  start_asleep "$TARGETS/awkward" signal
  run -0 ./gstack "$PID"
  assert_matches "$output" '#[0-9]+ +<signal handler called>.#[0-9]+ +0x[0-9a-f]+ in interrupted_spin '
}

@test "pt-pmp reads gstack's output" {
  start_redis
  eventually asleep "$PID"
  ./gstack "$PID" >stacks
  run -0 pt-pmp stacks
  assert_matches "$output" '[23] [^ ]*,bioProcessBackgroundJobs,'
  assert_matches "$output" '1 [^ ]*,aeMain,main'
}

@test "for wrong usage or a missing process, gstack prints the original's messages and exits 1" {
  run --separate-stderr -1 ./gstack
  assert_equal "$stderr" 'Usage: gstack <process-id>'
  run --separate-stderr -1 ./pstack 1 2
  assert_equal "$stderr" 'Usage: pstack <process-id>'
  for id in 2147483647 redis; do
    run --separate-stderr -1 ./gstack "$id"
    assert_equal "$stderr" "Process $id not found."
  done
}

@test "gstack prints its help and its version, and exits 0" {
  run -0 ./gstack --help
  assert_equal "${lines[0]}" 'Usage: gstack <process-id>'
  run -0 ./gstack -v
  assert_matches "$output" '^gstack \(xhstack\) [0-9]'
}
