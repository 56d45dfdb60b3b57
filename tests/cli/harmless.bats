#!/usr/bin/env bats
# Whatever xhstack does, and whatever happens to it, the target carries on.
# shellcheck disable=SC2154 # bats sets stderr

load lib/common
load lib/stacks

# start_recorder OPTION...: records $PID as fast as it can, in the background, and sets RECORDER.
start_recorder() {
  xhstack record -p "$PID" -r max "$@" >recorder.log 2>&1 3>&- &
  RECORDER=$!
  started+=("$RECORDER")
}

# The status shows that the recorder was still running when it was killed.
kill_recorder() {
  kill -KILL "$RECORDER"
  assert_exits 137 "$RECORDER"
}

# Waits until $PID, which never sleeps of its own accord, has been stopped ten more times.
await_stops() {
  eventually has_slept "$PID" $(($(sleeps_of "$PID") + 10))
}

# Ends $PID's scenario "signals", which must have received just as many as were sent.
assert_no_signal_lost() {
  touch enough
  assert_exits 0 "$PID"
  rm enough
  assert_matches "$(<"$LOG")" 'sent ([1-9][0-9]*) received ([0-9]+)'
  assert_equal "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
}

@test "an idle thread is never stopped, and sees no EINTR" {
  start_asleep "$RESTLESS" timed
  for _ in 1 2 3; do assert_contains "$(xhstack "$PID")" ' timed '; done
  run -0 xhstack record -p "$PID" -n 2000 -r max
  assert_matches "$output" '2,000 rounds.*with no stops'
  assert_equal "$(ask_count)" 0
}

@test "with --stop, an idle thread with frame pointers sees at most one EINTR, even though each one changes its stack" {
  for scenario in timed deep-timed; do
    start_asleep "$RESTLESS-fp" "$scenario"
    xhstack record -p "$PID" --stop -n 300 -r 1000 -o out.folded
    assert_equal "$(samples out.folded ';main;.*timed;')" 300
    assert_between "$(ask_count)" 0 1
  done
}

@test "a thread with frame pointers that waits without a timeout sees no EINTR from a stop" {
  start_asleep "$TARGETS/awkward-fp" epoll
  for _ in 1 2 3; do assert_contains "$(xhstack "$PID" --stop)" ' main '; done
  assert_equal "$(ask_count)" 0
}

@test "a thread that blocks just as it is stopped sees no EINTR" {
  (($(nproc) > 1)) || skip 'needs a CPU for each of xhstack and its target'
  start_ready taskset -c "$(first_cpu)" "$RESTLESS" tick
  run -0 taskset -c "$(last_cpu)" xhstack record -p "$PID" --stop -d 1 -r max
  assert_contains "$output" tick
  assert_lacks "$output" 'with no stops'
  assert_equal "$(ask_count)" 0
}

@test "restarting a call never hides the EINTR of a real signal" {
  start_ready "$TARGETS/capture/pinged"
  xhstack record -p "$PID" --freeze -n 1000 -r max -o out.folded
  touch enough
  eventually grep -q '^pings' "$LOG"
  assert_matches "$(<"$LOG")" 'pings [1-9][0-9]*, woken for nothing ([0-9]+)'
  # On aarch64 a call is restarted only once xhstack has seen the thread blocked in it.
  [[ $HOSTTYPE == aarch64 ]] && allowed=20 || allowed=0
  assert_between "${BASH_REMATCH[1]}" 0 "$allowed"
}

@test "if /proc hides a thread's system call, xhstack warns, and doesn't restart the call's timeout" {
  become_nobody
  start_asleep "${AS_NOBODY[@]}" "$PUBLIC/restless" timed
  local limited=(setpriv --bounding-set '-dac_override,-dac_read_search')
  run -0 "${limited[@]}" "$WITHOUT" perf xhstack record -p "$PID" -n 5 --mode cpu
  assert_contains "$output" 'with no stops'
  run -0 "${limited[@]}" "$WITHOUT" bpf xhstack "$PID"
  assert_matches "$output" 'blocked threads are stopped too.* timed '
  eventually count_exceeds 0
}

@test "when a stack lies inside a large heap, xhstack learns to copy little more than the stack" {
  start_ready "$RESTLESS" coroutine
  local target=$PID target_log=$LOG
  ASAN_OPTIONS=detect_leaks=0 start strace -f -o trace -e trace=process_vm_readv -e verbose=none \
    xhstack record -p "$target" --stop --names-only -o out.folded
  eventually grep -qs '= 1048576$' trace
  touch enough
  eventually has_lines "$target_log" 2
  has_small_copies() { (($(grep -c '= 65536$' trace) >= $1)); }
  eventually has_small_copies $(($(grep -c '= 65536$' trace) + 20))
  kill -KILL "$target"
  assert_exits 0 "$PID"
  assert_between "$(samples out.folded 'in_coroutine;.*;in_handler;spinner')" 1 100000
  # The small reads are those that judge when a stop is safe.
  awk '/ = [0-9]+$/ && $NF > 4096 { print $NF }' trace >sizes
  assert_equal "$(sort -n sizes | tail -n 1)/$(tail -n 1 sizes)" 1048576/65536
}

@test "--no-stop makes no ptrace call, and marks what it couldn't get" {
  start_ready "$RESTLESS-fp" spin
  eventually count_exceeds 0
  ASAN_OPTIONS=detect_leaks=0 run -0 strace -f -o trace -e trace=ptrace "$WITHOUT" perf,bpf xhstack dump "$PID" --no-stop
  assert_contains "$output" "Thread $PID "
  run -1 grep ptrace trace
  run -0 "$WITHOUT" perf,bpf xhstack dump "$PID" --no-stop
  assert_contains "$output" '[truncated: it is running, and stops are off]'
  assert_contains "$output" '[truncated: the rest needs a stop, and stops are off]'
}

@test "--freeze stops every thread before it reads any" {
  start_ready "$RESTLESS" spin
  ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=ptrace xhstack dump "$PID" --freeze >out
  assert_equal "$(grep -oE 'PTRACE_(SEIZE|INTERRUPT|GETREGSET|DETACH)' trace | uniq -c | head -n 4 | xargs)" \
    '4 PTRACE_SEIZE 4 PTRACE_INTERRUPT 4 PTRACE_GETREGSET 4 PTRACE_DETACH'
  assert_equal "$(grep -c '^Thread' out)" 4
  untraced "$PID"
}

@test "a target that is being recorded gets each of its signals exactly once" {
  for option in --stop --freeze; do
    start_ready "$TARGETS/awkward" signals
    xhstack record -p "$PID" -r max -d 1 "$option" -o out.folded
    assert_between "$(samples out.folded signals_parked)" 1 100000000
    assert_no_signal_lost
  done
}

@test "a target loses no signal when xhstack is killed while it is attached" {
  start_ready "$TARGETS/awkward" signals
  for _ in {1..20}; do
    start_recorder --freeze --names-only
    eventually is_traced "$PID"
    kill_recorder
  done
  assert_no_signal_lost
}

@test "killing xhstack as it starts, or while it samples, leaves the target running" {
  start_ready "$RESTLESS" spin
  for option in --stop --freeze; do
    for milliseconds in {01..10}; do
      start_recorder "$option"
      sleep "0.0$milliseconds"
      kill_recorder
      start_recorder "$option"
      await_stops
      kill_recorder
    done
    untraced "$PID"
    eventually count_exceeds "$(ask_count)"
  done
}

@test "suspending xhstack never suspends the target" {
  start_ready "$RESTLESS" spin
  set -m
  start_recorder --stop --names-only
  set +m
  eventually catches_interrupts "$RECORDER"
  for _ in {1..20}; do
    await_stops
    kill -TSTP "$RECORDER"
    eventually is_in_state "$RECORDER" T
    untraced "$PID"
    kill -CONT "$RECORDER"
  done
  PID=$RECORDER end_with TERM
}

@test "a stopped target stays stopped" {
  for program in "$RESTLESS" "$RESTLESS-fp"; do
    start_ready "$program" spin
    eventually count_exceeds 0
    kill -STOP "$PID"
    eventually is_in_state "$PID" T
    for option in --names-only --stop --freeze; do
      run -0 xhstack dump "$PID" "$option"
      assert_matches "$output" '\(stopped\).*spinner.* main '
      eventually is_in_state "$PID" T
    done
    kill -CONT "$PID"
    eventually count_exceeds "$(ask_count)"
  done
}

@test "a target that keeps calling exec is unharmed, and the recording follows it" {
  for option in --names-only --stop --freeze; do
    rm -f enough
    start_ready "$RESTLESS" exec
    run -0 xhstack record -p "$PID" -d 1.5 -r max "$option" -o out.folded
    assert_lacks "$output" 'has exited'
    assert_between "$(samples out.folded ';main')" 1 100000000
    touch enough
    wait "$PID"
    assert_matches "$(cat "$LOG")" 'count [0-9]{2,}'
  done
}

@test "a target that forks is unharmed, and gets its children's statuses" {
  start_ready "$RESTLESS" fork
  xhstack record -p "$PID" --children -d 1 -r max -o out.folded
  assert_between "$(samples out.folded fork_forever)" 1 100000000
  eventually count_exceeds "$(ask_count)"
}

@test "threads that won't stop are marked after a short wait, and the others are still shown" {
  start_asleep "$RESTLESS-fp" stuck
  for option in --stop --freeze; do
    run -0 timeout 20 xhstack dump "$PID" --unique "$option"
    assert_matches "$output" '40 threads "restless-fp" \(uninterruptible, state D\).* in_vfork '
    assert_contains "$output" '[truncated: it would not stop]'
    assert_matches "$output" ' sleeper .* main '
  done
  untraced "$PID"
}

@test "a thread that wouldn't stop is released while the recording goes on" {
  start_asleep "$TARGETS/awkward-fp" vfork
  local target=$PID
  start xhstack record -p "$target" --stop -r 50
  eventually catches_interrupts "$PID"
  eventually has_slept "$PID" 20
  untraced "$target"
  # Killing the target's child lets the target out of vfork. It must then run to its end.
  kill -KILL "$(cut -d ' ' -f 1 "/proc/$target/task/$target/children")"
  assert_exits 0 "$target"
  assert_exits 0 "$PID"
  assert_contains "$(<"$LOG")" 'it would not stop'
}

@test "threads that start and end during a dump or a recording cause no error" {
  start_ready "$TARGETS/awkward" churn
  for option in --names-only --stop --freeze --no-stop; do
    for _ in {1..10}; do
      run --separate-stderr -0 xhstack dump "$PID" --names-only "$option"
      assert_contains "$output" "Thread $PID "
      assert_equal "$(grep -v 'runs in the kernel\|ptrace stops' <<<"$stderr")" ''
    done
  done
  xhstack record -p "$PID" -n 500 -r max "${WHOLE_STACKS[@]}" -o out.folded
  assert_equal "$(samples out.folded churn_loop)" 500
}
