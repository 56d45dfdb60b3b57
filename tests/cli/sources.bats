#!/usr/bin/env bats
# Which source gives a stack, with each forbidden in turn: the rows of the table in docs/stacks.md.
# shellcheck disable=SC2154 # bats sets stderr

load lib/common
load lib/stacks

WARY=$TARGETS/capture/wary
UNDISTURBED='^calls [1-9][0-9]* failed 0 short 0 lengthened 0 '

# Ends the last started `wary`, and sets VERDICT to what it has noticed.
finish_wary() {
  end_with USR1
  VERDICT=$(tail -n 1 "$LOG")
}

# traced_calls COMMAND...: runs it, and leaves its calls of ptrace and bpf in the file "trace".
traced_calls() {
  ASAN_OPTIONS=detect_leaks=0 strace --seccomp-bpf -f -o trace -e trace=ptrace,bpf,exit_group "$@" &&
    grep -q exit_group trace
}

# LeakSanitizer needs ptrace itself.
without_ptrace() {
  ASAN_OPTIONS=detect_leaks=0 "$WITHOUT" ptrace "$@"
}

# share FOLDED PART WHOLE: the per mille of the stacks that match WHOLE which also match PART.
share() {
  grep -E "$3" "$1" >whole.folded
  echo $((1000 * $(samples whole.folded "$2") / $(samples whole.folded)))
}

needs_user_only_perf() {
  become_nobody
  (($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip 'needs kernel.perf_event_paranoid at 2'
}

@test "as root, dump, record, top and gstack make no ptrace call, and their stacks are whole" {
  needs_bpf
  ln -s "$BUILD/xhstack" gstack
  start_ready "$RESTLESS-fp" spin
  eventually count_exceeds 0
  for command in "xhstack dump $PID" "./gstack $PID" "xhstack record -p $PID -n 20" \
    "xhstack top -p $PID -d 0.3"; do
    # shellcheck disable=SC2086 # the command has several words
    run -0 traced_calls $command
    assert_contains "$output" spinner
    assert_contains "$output" sleeper
    assert_lacks "$output" truncated
    assert_lacks "$(<trace)" ptrace
  done
}

@test "as root, a running PHP is stopped only for its values or its heap, and never with --no-stop" {
  needs_bpf
  start_ready php -n "$DATA/php/heap.php" static 100 busy
  for command in "dump $PID" "record -p $PID -n 20" "top -p $PID -d 0.3" \
    "watch -p $PID -d 0.3 --slower-than 50ms -o stalls" "dump $PID --args --locals --no-stop" \
    "heap $PID --no-stop"; do
    # shellcheck disable=SC2086 # the command has several words
    run -0 traced_calls xhstack $command
    assert_lacks "$command: $(<trace)" ptrace
  done
  run -0 traced_calls xhstack dump "$PID" --args
  assert_contains "$(<trace)" ptrace
}

@test "a dump of threads that need no BPF doesn't load it" {
  start_asleep "$RESTLESS" timed
  run -0 traced_calls xhstack dump "$PID"
  assert_contains "$output" ' timed '
  assert_lacks "$(<trace)" 'bpf('
}

@test "targets that check their own calls notice nothing of being sampled as fast as possible" {
  needs_bpf
  for scenario in random herd receive messages uring connect sandboxed; do
    start_ready "$WARY-fp" "$scenario"
    run -0 xhstack record -p "$PID" -r max -d 0.6 -o out.folded
    assert_contains "$output" 'with no stops'
    assert_equal "$(samples out.folded truncated)" 0
    finish_wary
    assert_matches "$VERDICT" "$UNDISTURBED"
  done
}

@test "dd loses no data while it is recorded" {
  needs_bpf
  xhstack record -r 1000 -o out.folded -- dd if=/dev/urandom of=data bs=4M count=20 status=none
  assert_equal "$(stat -c %s data)" $((20 << 22))
  assert_between "$(samples out.folded read)" 1 100000
}

@test "threads that wait for a CPU get whole stacks without a stop" {
  needs_bpf
  start_ready taskset -c "$(first_cpu)" "$RESTLESS-fp" crowd
  run -0 without_ptrace xhstack record -p "$PID" -n 20 -o out.folded
  assert_equal "$(samples out.folded '^clone3?;start_thread;crowd_member;spinner ')" 160
}

@test "a running stack that is deeper than a perf sample, or on a signal stack, is whole without a stop" {
  needs_bpf
  start_ready "$RESTLESS" deep-spin
  without_ptrace xhstack record -p "$PID" -n 5 -o out.folded
  assert_equal "$(samples out.folded '^_start;.*;deep_spin;plunge;')" 5
  assert_equal "$(head -n 1 out.folded | grep -o plunge | wc -l)" 20000
  kill "$PID"
  start_ready "$RESTLESS" handler-spin
  without_ptrace xhstack record -p "$PID" -n 5 -o out.folded
  assert_equal "$(samples out.folded '^_start;.*;raise_it;.*signal handler.*;in_handler')" 5
}

@test "--mode cpu completes a stack that is deeper than a perf sample, from the second round on" {
  needs_bpf
  start_ready "$RESTLESS" deep-spin
  run -0 xhstack record -p "$PID" -n 15 -r 20 --mode cpu -o out.folded
  assert_contains "$output" 'with no stops'
  assert_between "$(samples out.folded '^_start;.*;deep_spin;plunge;')" 3 40
}

@test "a running PHP thread gets its PHP and C frames together, of one instant, without a stop" {
  needs_bpf
  start_ready php -n "$DATA/php/pairs.php"
  without_ptrace xhstack record -p "$PID" -r 2000 -n 2000 -o out.folded
  assert_between "$(samples out.folded '^_start;.*;main\\(\\);.*hash_md5;md5;.*MD5')" 50 2000
  assert_between "$(samples out.folded '^_start;.*;main\\(\\);.*hash_sha1;sha1;.*SHA1')" 50 2000
  assert_equal "$(samples out.folded 'md5.*SHA1|sha1.*MD5|md5.*sha1|sha1.*md5')" 0
  assert_between "$(samples out.folded truncated)" 0 20
}

@test "short bursts between sleeps get the share that the program measures itself" {
  needs_bpf
  (($(nproc) > 1)) || skip 'needs a CPU for each of xhstack and its target'
  start_ready taskset -c "$(first_cpu)" nice -n -20 "$WARY" bursts
  taskset -c "$(last_cpu)" nice -n -20 xhstack record -p "$PID" -r 1000 -n 3000 -o out.folded
  finish_wary
  assert_between "$(share out.folded ';burst[; ]' ';bursts')" $((${VERDICT##* } - 70)) $((${VERDICT##* } + 70))
}

@test "dump shows a brief state D as often as /proc does" {
  needs_bpf
  start_ready nice -n -20 "$WARY" vforks
  local in_proc=0 in_dumps=0 fields
  for _ in {1..250}; do
    [[ $(xhstack dump "$PID" --names-only) != *'state D'* ]] || in_dumps=$((in_dumps + 1))
    for _ in 1 2; do
      read -ra fields <<<"$(cat "/proc/$PID/stat")"
      [[ ${fields[2]} != D ]] || in_proc=$((in_proc + 1))
    done
  done
  assert_between "$in_proc" 50 450
  assert_between "$in_dumps" $((in_proc / 2 - 35)) $((in_proc / 2 + 35))
}

@test "--kernel shows the kernel's frames of a running thread and of one in state D" {
  needs_bpf
  start_ready "$WARY" random
  xhstack record -p "$PID" --kernel -n 30 -o wall.folded
  xhstack record -p "$PID" --kernel -n 40 --mode cpu -o cpu.folded
  for file in wall.folded cpu.folded; do
    assert_between "$(samples "$file" ';read_random;.*read;.*;vfs_read;.*get_random_bytes_user')" 3 1000
  done
  kill "$PID"
  start_asleep "$TARGETS/awkward" vfork
  run -0 jq_of -r '.processes[0].threads[0] | [.state, .wait.syscall, (.frames[] | "\(.kind):\(.function)")] | join(" ")' \
    xhstack dump "$PID" --kernel --format json
  assert_matches "$output" '^D vfork .*kernel:(wait_for_vfork_done|kernel_clone) .* native:main '
}

@test "--kernel tells an ordinary user that it needs root" {
  become_nobody
  run -1 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" dump 1 --kernel
  assert_contains "$output" '--kernel needs the capability SYS_ADMIN'
}

@test "--mode cpu --children sees processes that live for less than a period" {
  needs_bpf
  start_ready "$WARY" spawns
  run -0 xhstack record -p "$PID" --children --mode cpu -d 2 -o out.folded
  assert_between "$(share out.folded '^_start;.*;spawns;short_life' .)" 600 1000
  assert_between "$(samples out.folded)" 15 400
}

@test "--mode cpu --children names the code of short commands that have ended" {
  needs_bpf
  # shellcheck disable=SC2016 # for the inner shell
  xhstack record --children --mode cpu -r 1000 -o out.folded -- \
    sh -c 'for i in $(seq 150); do "$0" once; done' "$WARY"
  assert_between "$(samples out.folded '^_start;.*;main;.*short_life')" 100 1000
}

@test "--mode cpu doesn't name a sample after a library that was loaded in its place later" {
  needs_bpf
  cp "$TARGETS"/lib{red,tan}.so .
  start_ready "$TARGETS/plugins" spin ./libred.so red ./libred.so red ./libtan.so tan
  local target=$PID target_log=$LOG
  start xhstack record -p "$target" --mode cpu -r 200 -o out.folded
  eventually has_slept "$PID" 30
  kill -STOP "$PID"
  eventually grep -q '^State:.T' "/proc/$PID/status"
  kill -USR1 "$target"
  eventually has_run_for "$target" 60
  kill -USR1 "$target"
  eventually awk '/ready/ { n++ } END { exit n < 3 }' "$target_log"
  kill -CONT "$PID"
  eventually has_slept "$PID" $(($(sleeps_of "$PID") + 5))
  end_with INT
  assert_between "$(samples out.folded 'red_hidden;spin_until_told')" 1 1000
  assert_equal "$(samples out.folded 'tan_.*spin_until_told')" 0
}

@test "libraries that keep taking turns at one address are told apart" {
  cp "$TARGETS"/lib{red,tan}.so .
  start_ready taskset -c "$(first_cpu)" "$TARGETS/plugins" swap
  for cpu in "$(last_cpu)" "$(first_cpu)"; do
    taskset -c "$cpu" xhstack record -p "$PID" -r 1000 -n 1000 -o out.folded
    # The first few come before xhstack has learned that they take turns.
    assert_between "$(samples out.folded 'use_red.*tan_hidden|use_tan.*red_hidden')" 0 4
  done
  # On a CPU of its own it may swap again before a slow xhstack has checked, and those stacks are cut.
  assert_between "$(samples out.folded 'use_red.*red_hidden|use_tan.*tan_hidden')" 20 1000
}

@test "--mode cpu says how much CPU time it missed, where it can't watch whole CPUs" {
  needs_user_only_perf
  cp "$WARY" "$PUBLIC"
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/wary" spawns
  run -0 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" record -p "$PID" --children --mode cpu -d 2
  assert_matches "$output" 'the samples missed ([5-9][0-9]|100)% of the CPU time that the kernel counted'
}

@test "a thread that wakes among many idle ones is noticed" {
  start_asleep "$RESTLESS" dormitory
  local target=$PID
  start xhstack record -p "$target" -r 200 -o out.folded
  eventually has_slept "$PID" 60
  kill -USR1 "$target"
  eventually has_slept "$PID" $(($(sleeps_of "$PID") + 60))
  end_with INT
  assert_between "$(samples out.folded ';second_sleep;')" 10 100000
}

@test "an ordinary user's running threads are sampled by perf events, with no stop" {
  needs_user_only_perf
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/restless" spin
  run -0 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" record -p "$PID" -n 50 -o "$PUBLIC/out.folded"
  assert_contains "$output" 'with no stops'
  assert_between "$(samples "$PUBLIC/out.folded" '^_start;.*;main;.*spinner ')" 35 50
}

@test "an ordinary user's thread that runs in the kernel is marked rather than stopped" {
  needs_user_only_perf
  cp "$WARY" "$PUBLIC"
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/wary" random
  run -0 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" record -p "$PID" -n 50 -o "$PUBLIC/out.folded"
  assert_matches "$output" 'no stack while it runs in the kernel.*--stop.*with no stops'
  assert_between "$(samples "$PUBLIC/out.folded" 'truncated: it is running in the kernel')" 35 50
  finish_wary
  assert_matches "$VERDICT" "$UNDISTURBED"
}

@test "for an ordinary user, short system calls are not shown as the code that runs after them" {
  needs_user_only_perf
  cp "$WARY" "$PUBLIC"
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/wary" half-kernel
  eventually has_run_for "$PID" 200
  "${AS_NOBODY[@]}" "$PUBLIC/xhstack" record -p "$PID" -n 300 -r 200 -o "$PUBLIC/out.folded"
  assert_between "$(samples "$PUBLIC/out.folded" 'it is running in the kernel')" 75 225
  assert_between "$(samples "$PUBLIC/out.folded" ';half_kernel')" 75 225
}

@test "without BPF, frame pointers, deep stacks and PHP take stops, and one warning says so" {
  needs_bpf
  start_ready "$RESTLESS-fp" deep-spin
  local deep=$PID
  start_ready php -n "$DATA/php/pairs.php"
  local php=$PID
  start_asleep "$TARGETS/awkward-fp" epoll
  for target in "$deep" "$php" "$PID"; do
    run --separate-stderr -0 "$WITHOUT" bpf xhstack record -p "$target" -n 5 -o out.folded
    assert_equal "$(samples out.folded '^_start;')" 5
    assert_equal "$(grep -c 'BPF is not permitted, so some threads are sampled by brief ptrace stops.*--no-stop' <<<"$stderr")" 1
  done
}

@test "without perf events, a running thread is stopped, and one warning says so" {
  start_ready "$RESTLESS" spin
  eventually count_exceeds 0
  run --separate-stderr -0 "$WITHOUT" perf,bpf xhstack record -p "$PID" -n 20 -o out.folded
  assert_equal "$(samples out.folded spinner)" 20
  assert_equal "$(grep -c "perf events can't be used (Operation not permitted).*--no-stop" <<<"$stderr")" 1
  assert_contains "$stderr" 'with 20 stops'
}

@test "--stop uses neither perf events nor BPF, and gives no warning" {
  start_ready "$RESTLESS-fp" spin
  eventually count_exceeds 0
  ASAN_OPTIONS=detect_leaks=0 run --separate-stderr -0 strace -f -o trace -e trace=ptrace,bpf,perf_event_open \
    xhstack dump "$PID" --stop
  assert_matches "$output" 'spinner.* main .*sleeper'
  assert_equal "$stderr/$(grep -oE '(ptrace|bpf|perf_event_open)\(' trace | sort -u)" '/ptrace('
}

@test "a stop doesn't lengthen the timeout of a thread that is woken for nothing" {
  for scenario in herd receive; do
    start_ready "$WARY" "$scenario"
    xhstack record -p "$PID" --stop -r 1000 -d 1.5 -o out.folded
    finish_wary
    assert_matches "$VERDICT" "$UNDISTURBED"
  done
}

@test "a stop doesn't make recvmmsg or io_uring_enter fail" {
  for target in "$WARY messages" "$WARY-fp uring"; do
    # shellcheck disable=SC2086 # a program and its scenario
    start_ready $target
    xhstack record -p "$PID" --stop -r max -d 1 -o out.folded
    assert_equal "$(samples out.folded truncated)" 0
    finish_wary
    assert_matches "$VERDICT" "$UNDISTURBED"
  done
}

@test "a wait with a timeout that a stop would make fail is stopped only on request" {
  start_asleep "$RESTLESS-fp" timed
  run -0 "$WITHOUT" bpf xhstack dump "$PID"
  assert_matches "$output" 'take the risk with --stop.*truncated: the rest needs a stop, which would interrupt its call'
  assert_equal "$(ask_count)" 0
  run -0 xhstack dump "$PID" --stop
  assert_contains "$output" ' timed '
}

@test "a target under a seccomp filter of its own is not stopped, even if xhstack has another" {
  start_ready "$WARY-fp" sandboxed
  run -0 "$WITHOUT" perf,bpf xhstack record -p "$PID" -r 1000 -n 300
  # Its other thread has no filter, and with some versions of glibc needs one stop.
  assert_matches "$output" 'under a seccomp filter.*--stop.*with (no stops|1 stop)'
  finish_wary
  assert_matches "$VERDICT" "$UNDISTURBED"
}

@test "a target that shares xhstack's seccomp filter is stopped, as in a container" {
  # shellcheck disable=SC2016 # for the inner shell
  run -0 "$WITHOUT" perf,bpf bash -c '
    "$0" spin >log 3>&- &
    until grep -qs ready log; do sleep 0.02; done
    xhstack record -p $! -n 5 -o out.folded
    kill $!' "$RESTLESS"
  assert_between "$(samples out.folded '^_start;.*;spin')" 5 5
}

@test "without process_vm_readv, memory is read through /proc" {
  start_ready php -n "$DATA/php/stacks.php" spinning
  run -0 "$WITHOUT" vm-readv xhstack dump "$PID"
  assert_matches "$output" 'main\(\) +\[php\].*__libc_start_main'
}

@test "a recording is saved even if standard error is a closed pipe" {
  start_ready "$RESTLESS" spin
  mkfifo closed
  # shellcheck disable=SC2094 # opening both ends is what keeps the second from blocking
  exec {reader}<>closed {writer}>closed {reader}<&-
  "$WITHOUT" perf,bpf xhstack record -p "$PID" -n 20 -o out.folded 2>&"$writer"
  assert_equal "$(samples out.folded sleeper)" 40
}
