#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr

load lib/common
load lib/stacks

# suspend_for SECONDS: keeps $PID from running for that long.
suspend_for() {
  kill -STOP "$PID"
  sleep "$1"
  kill -CONT "$PID"
}

needs_perf() {
  ((EUID == 0 || $(cat /proc/sys/kernel/perf_event_paranoid) <= 2)) ||
    skip 'kernel.perf_event_paranoid forbids perf events to this user'
}

@test "2,000 rounds of Redis give 2,000 stacks for each thread, and each chain is printed once" {
  start_redis
  local threads=("/proc/$PID/task"/*)
  run --separate-stderr -0 xhstack record -p "$PID" -n 2000 -r max
  assert_matches "${lines[-1]}" "^2,000 rounds, $((${#threads[@]} * 2)),000 stacks, [0-9]+ unique chains"
  assert_matches "${lines[0]}" '^ *[0-9,]+ +[0-9.]+% '
  assert_equal "$(grep -c bioProcessBackgroundJobs <<<"$output")" 1
  assert_lacks "$output" 0x0000
}

@test "-o saves folded stacks and pprof, and report reads the same chains from both" {
  start_asleep "$TARGETS/awkward" names
  for file in out.folded out.pb.gz; do
    run --separate-stderr -0 xhstack record -p "$PID" -n 50 -r max -o "$file"
    assert_equal "$output" ''
    assert_contains "$stderr" '50 rounds, 300 stacks, 2 unique chains'
    xhstack report "$file" --chains --format json | jq -c '[.total, .chains[].count, .chains[].frames]' >"$file.json"
  done
  assert_contains "$(cat out.folded.json)" '[300,250,50,'
  cmp out.folded.json out.pb.gz.json
}

@test "an output that can't be written is refused before any sampling" {
  start_asleep "$TARGETS/awkward" epoll
  run -1 timeout 20 xhstack record -p "$PID" -o missing/out.folded
  assert_equal "$output" 'xhstack: cannot write missing/out.folded: No such file or directory'
}

@test "a profile that can't be saved is printed" {
  start_asleep "$TARGETS/awkward" epoll
  run -1 xhstack record -p "$PID" -n 5 -r max --to folded -o /dev/full
  assert_contains "$output" 'No space left on device'
  assert_contains "$output" epoll_parked
}

@test "the rounds taken and those reported as missed add up to the duration times the rate" {
  start_asleep "$TARGETS/awkward" epoll
  run -0 xhstack record -p "$PID" -d 1 -r 200 -o out.folded
  local missed=0
  [[ $output =~ ([0-9]+)\ of\ [0-9]+\ rounds\ were\ missed ]] && missed=${BASH_REMATCH[1]}
  assert_between $(($(samples out.folded) + missed)) 160 240
}

@test "rounds that were missed are reported" {
  start_asleep "$TARGETS/awkward" epoll
  start xhstack record -p "$PID" -r 1000 -o out.folded
  eventually has_slept "$PID" 50
  suspend_for 0.3
  eventually has_slept "$PID" 500
  end_with TERM
  assert_matches "$(cat "$LOG")" '[0-9,]{3,} of [0-9,]+ rounds were missed'
}

@test "Ctrl-C ends a recording and keeps the result" {
  start_asleep "$TARGETS/awkward" epoll
  start xhstack record -p "$PID" -o out.folded
  eventually catches_interrupts "$PID"
  end_with INT
  assert_between "$(samples out.folded epoll_parked)" 1 10000
}

@test "what was sampled is kept when the target exits" {
  start_asleep "$TARGETS/awkward" epoll
  local target=$PID
  start xhstack record -p "$target" -o out.folded
  eventually has_slept "$PID" 20
  kill -KILL "$target"
  assert_exits 0 "$PID"
  assert_contains "$(cat "$LOG")" 'the target has exited'
  assert_between "$(samples out.folded epoll_parked)" 1 10000
}

@test "the progress bar appears on a terminal, and only there" {
  start_asleep "$TARGETS/awkward" epoll
  run -0 xhstack record -p "$PID" -d 0.3
  assert_lacks "$output" $'\033'
  TERM=xterm run -0 script -qec "xhstack record -p $PID -d 0.3" /dev/null
  assert_matches "$output" '\[[#.]+\] +[0-9]+% +[0-9]+ rounds'
}

@test "a thread that keeps blocking and waking never gets a stack that mixes two moments" {
  # On a starved machine it may now and then move too fast for any source, which is marked.
  records_both_sides() {
    xhstack record -p "$PID" -d 1 -r max "${WHOLE_STACKS[@]}" -o out.folded && cat out.folded >>all.folded &&
      (($(samples out.folded 'left;left_inner;') && $(samples out.folded 'right;right_inner;') &&
        $(samples out.folded truncated) * 10 <= $(samples out.folded .)))
  }
  for program in "$RESTLESS" "$RESTLESS-fp"; do
    start_ready "$program" alternate
    eventually records_both_sides
    kill "$PID"
  done
  assert_equal "$(samples all.folded 'left;right|right;left')" 0
}

@test "work that repeats at the sampling rate still gets its fair share, in wall and cpu mode" {
  start_ready "$RESTLESS" periodic
  for mode in wall cpu; do
    xhstack record -p "$PID" -d 3 -r 100 --mode "$mode" -o out.folded
    assert_between $((100 * $(samples out.folded ';quarter') / $(samples out.folded))) 5 50
  done
}

@test "--mode cpu counts only the running thread, with no stops" {
  needs_perf
  start_ready "$RESTLESS" spin
  eventually count_exceeds 0
  run -0 xhstack record -p "$PID" -d 1 --mode cpu -o out.folded
  assert_contains "$output" 'with no stops'
  assert_between "$(samples out.folded '^_start;.*;main;.*spinner ')" 3 130
  assert_equal "$(samples out.folded 'sleeper|truncated')" 0
}

@test "--mode cpu falls back to stops where perf events are forbidden, and says so" {
  start_ready "$RESTLESS" spin
  eventually count_exceeds 0
  run -0 "$WITHOUT" perf,bpf xhstack record -p "$PID" -n 50 -r 500 --mode cpu -o out.folded
  assert_contains "$output" "perf events can't be used (Operation not permitted), so running threads are sampled by brief ptrace stops"
  assert_equal "$(samples out.folded spinner)/$(samples out.folded sleeper)" 50/0
}

@test "--mode cpu marks a stack that is deeper than perf events copy, if it has no BPF" {
  needs_perf
  start_ready "$RESTLESS" deep-spin
  run -0 "$WITHOUT" bpf xhstack record -p "$PID" -d 0.5 --mode cpu -o out.folded
  assert_matches "$output" '[0-9]+ of [0-9]+ stacks could not be followed to their root'
  assert_equal "$(samples out.folded '^.truncated: beyond what perf events copy.;plunge;')" "$(samples out.folded)"
}

@test "--mode cpu ends its rounds when samples come faster than they can be read" {
  needs_perf
  start_ready "$RESTLESS" deep-spin
  run -0 timeout -s KILL 30 "$WITHOUT" bpf xhstack record -p "$PID" -n 20 -r max --mode cpu -o out.folded
  assert_contains "$output" '20 rounds'
  assert_between "$(samples out.folded)" 0 $((20 * 32))
}

@test "--mode cpu goes on after an exec by a thread that isn't the main one" {
  needs_perf
  start_asleep "$RESTLESS" take-over
  local target=$PID
  start xhstack record -p "$target" -r 1000 --mode cpu -o out.folded
  eventually has_slept "$PID" 50
  kill -USR1 "$target"
  eventually has_run_for "$target" 300
  end_with INT
  assert_between "$(samples out.folded ';spinner')" 1 100000
}

@test "--mode cpu misses no rounds when xhstack is held up, even if the main thread has exited" {
  needs_perf
  start_ready "$TARGETS/awkward" zombie-leader
  eventually is_in_state "$PID" Z
  start xhstack record -p "$PID" -r 1000 --mode cpu
  eventually has_slept "$PID" 50
  for _ in {1..5}; do
    suspend_for 0.05
    sleep 0.01
  done
  end_with TERM
  assert_matches "$(cat "$LOG")" '[0-9] rounds'
  assert_lacks "$(cat "$LOG")" missed
}

@test "--mode cpu doesn't mistake a passing 'no such thread' error for a lack of rights" {
  needs_root 'to sample system calls'
  start_asleep "$TARGETS/awkward" epoll
  ASAN_OPTIONS=detect_leaks=0 run -0 strace -o trace -e trace=perf_event_open \
    -e inject=perf_event_open:error=ESRCH:when=1 xhstack record -p "$PID" -n 3 --mode cpu
  assert_lacks "$output" 'left out'
  assert_equal "$(grep -c '^perf_event_open' trace)" 2
}

@test "--mode cpu works for an ordinary user, and says what it can't see" {
  become_nobody
  (($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip 'needs kernel.perf_event_paranoid at 2'
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/restless" spin
  run -0 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" record -p "$PID" -d 1 --mode cpu -o "$PUBLIC/out.folded"
  assert_matches "$output" 'with no stops.*time in system calls is left out'
  assert_between "$(samples "$PUBLIC/out.folded" '^_start;.*;main;.*spinner ')" 3 130
}

@test "--mode cpu works into another PID namespace, and from within it" {
  needs_root 'to make namespaces'
  start_ready unshare --pid --mount-proc --kill-child "$RESTLESS" spin
  local target
  target=$(tr -d ' ' <"/proc/$PID/task/$PID/children")
  xhstack record -p "$target" -n 40 --mode cpu -o outside.folded
  nsenter -t "$target" -p -m xhstack record -p 1 -n 40 --mode cpu -o "$PWD/inside.folded"
  for file in {out,in}side.folded; do
    assert_between "$(samples "$file" '^_start;.*;main;.*spinner ')" 3 1000
  done
}

@test "record refuses a /proc from another PID namespace, where ids mean other processes" {
  needs_root 'to make namespaces'
  run -1 unshare --pid --fork xhstack record -- true
  assert_contains "$output" '/proc is that of another PID namespace'
}

@test "a new thread that replaces another is sampled in the very next round" {
  start_ready "$RESTLESS" relay
  xhstack record -p "$PID" -n 20 -r 10 -o out.folded
  assert_between "$(samples out.folded ';runner;')" 15 40
}

@test "after an exec, samples have the thread's new name" {
  mkfifo never
  start bash -c 'until [[ -e enough ]]; do read -rt 0.01 <>never; done; exec sleep 100'
  local target=$PID
  start xhstack record -p "$target" -r 500 --per-thread -o out.folded
  eventually has_slept "$PID" 300
  touch enough
  eventually grep -q sleep "/proc/$target/comm"
  eventually asleep "$target"
  eventually has_slept "$PID" $(($(sleeps_of "$PID") + 50))
  end_with INT
  assert_between "$(samples out.folded '^.thread [0-9]+ sleep.;.*nanosleep')" 1 100000
  assert_equal "$(samples out.folded '^.thread [0-9]+ bash.;.*nanosleep')" 0
}

@test "record --frames php ends when its command does, even if that isn't PHP" {
  # The command lasts until xhstack, its parent, has slept between some rounds.
  # shellcheck disable=SC2016 # the inner shell's variables
  run -0 timeout 60 xhstack record --frames php -- sh -c '
    sleeps() { sed -n "s/^voluntary_ctxt_switches:\s*//p" "/proc/$PPID/status"; }
    enough=$(($(sleeps) + 30))
    until [ "$(sleeps)" -ge "$enough" ]; do sleep 0.02; done'
  assert_contains "$output" 'found no PHP'
}

@test "--per-thread keeps threads apart" {
  start_asleep "$TARGETS/awkward" names
  xhstack record -p "$PID" -n 10 -r max --per-thread -o out.folded
  assert_equal "$(wc -l <out.folded)" 6
  assert_equal "$(samples out.folded '^.thread [0-9]+ two words.;')" 10
}

@test "--no-idle leaves out threads that wait for work, but not those held up by a lock" {
  start_asleep "$TARGETS/awkward" deadlock
  run -0 xhstack record -p "$PID" -n 10 -r max --no-idle -o out.folded
  assert_contains "$output" '10 of 30 stacks were idle'
  assert_equal "$(samples out.folded lock_._then)/$(samples out.folded)" 20/20
}

@test "record merges several processes, and samples one that is named twice only once" {
  start_asleep "$TARGETS/awkward" epoll
  local first=$PID
  start_asleep "$TARGETS/awkward" epoll
  xhstack record -p "$first" -p "$PID,$first" -n 10 -r max -o out.folded
  assert_equal "$(wc -l <out.folded)/$(samples out.folded)" 1/20
}

@test "record --children follows children that start during the recording" {
  start_ready "$RESTLESS" brood
  xhstack record -p "$PID" --children --per-thread -d 1.5 -r 200 -o out.folded
  assert_between "$(grep -c ';hatchling;' out.folded)" 3 100
}

@test "record follows a command through an exec, and exits with the command's status" {
  run -0 xhstack record -o out.folded -- sh -c 'exec sleep 0.5'
  assert_between "$(samples out.folded nanosleep)" 3 200
  run -7 xhstack record -o out.folded -- sh -c 'echo hello; exit 7'
  assert_equal "${lines[0]}" hello
  # shellcheck disable=SC2016 # for the inner shell
  run -143 xhstack record -- sh -c 'kill $$'
  run -127 xhstack record -- no-such-program
  assert_contains "$output" 'cannot run no-such-program'
}

@test "record waits for a command that outlasts the sampling, and passes SIGTERM on to it" {
  start xhstack record -n 5 -o out.folded -- sleep 100
  eventually grep -q 'waiting for sleep to end' "$LOG"
  assert_equal "$(samples out.folded)" 5
  end_with TERM 143
}

@test "record samples thousands of threads under a low limit on open files" {
  start_ready "$TARGETS/stall" 2000
  (ulimit -n 128 && xhstack record -p "$PID" -n 3 -r max -o out.folded)
  assert_equal "$(samples out.folded)" 6003
}

@test "a PHP process that is exiting is not counted as a truncated stack" {
  # Freeing a large heap keeps each child in its exit for a while.
  # shellcheck disable=SC2016 # for PHP
  xhstack record --children --frames php -r 2000 -o out.folded -- php -n -d extension=posix -d memory_limit=-1 -r '
    $heap = str_repeat("x", 200 << 20);
    for ($i = 0; $i < 10; $i++) {
      if (pcntl_fork() === 0) { usleep(50000); posix_kill(getmypid(), SIGKILL); }
      pcntl_wait($status);
    }'
  assert_between "$(samples out.folded usleep)" 1 100000000
  assert_between "$(samples out.folded truncated)" 0 20
}
