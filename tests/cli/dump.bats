#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr and its lines

load lib/common
load lib/stacks

# The target's own functions in the stack of the thread that is in $1, leaf first.
own_chain() {
  jq -r --arg leaf "$1" '.processes[].threads[] | select(any(.frames[]; .function == $leaf))
    | [.frames[] | select((.module | test("awkward|restless")) and (.inlined | not)) | .function]
    | join(" ")'
}

@test "a bare PID prints every thread of Redis, down to its root" {
  start_redis
  run --separate-stderr -0 xhstack "$PID"
  assert_equal "$stderr" ''
  local threads=("/proc/$PID/task"/*)
  assert_equal "$(grep -c '^Thread ' <<<"$output")" "${#threads[@]}"
  assert_matches "$output" '#[0-9]+ +aeMain'
  assert_contains "$output" '"bio_close_file" (sleeping)'
  assert_lacks "$output" truncated
}

@test "a dump starts no other program" {
  start_ready "$RESTLESS" spin
  ASAN_OPTIONS=detect_leaks=0 strace -o trace -e trace=process xhstack "$PID" >out
  assert_contains "$(<out)" "Thread $PID "
  assert_equal "$(grep -c execve trace)" 1
  assert_equal "$(grep -E 'clone|fork' trace | grep -vc CLONE_THREAD)" 0
}

@test "a dump's JSON has the documented members, with frames leaf first" {
  start_asleep "$TARGETS/awkward" epoll
  xhstack dump "$PID" --format json >dump.json
  assert_equal "$(jq -c '.processes[0] | [.pid, .command]' dump.json)" "[$PID,\"$TARGETS/awkward epoll\"]"
  assert_equal "$(jq -c '.processes[0].threads[0] | [.tid, .name, .state]' dump.json)" "[$PID,\"awkward\",\"S\"]"
  assert_matches "$(jq -r '.processes[0].threads[0].wait.syscall' dump.json)" '^epoll_p?wait$'
  assert_matches "$(jq -c '.processes[0].threads[0].frames[] | select(.function == "epoll_parked")' dump.json)" \
    '"kind":"native".*"module":"/.*awkward","address":"0x[0-9a-f]+".*"file":".*awkward.c","line":[0-9]+'
  assert_equal "$(own_chain epoll_parked <dump.json)" 'epoll_parked main _start'
}

@test "--names-only leaves out files and lines" {
  start_asleep "$TARGETS/awkward" epoll
  run -0 xhstack dump "$PID" --names-only
  assert_contains "$output" epoll_parked
  assert_lacks "$output" awkward.c
}

@test "a running thread is shown as running, with no wait" {
  start_ready "$RESTLESS" spin
  eventually count_exceeds 0
  xhstack dump "$PID" --format json >dump.json
  assert_equal "$(jq -c '.processes[0].threads[0] | [.state, .wait, .frames[0].function]' dump.json)" '["R",null,"spinner"]'
}

@test "a running thread's stack is whole, however deep" {
  start_ready "$RESTLESS" deep-spin
  for option in --names-only --freeze; do
    run -0 xhstack dump "$PID" "$option"
    assert_equal "$(grep -c ' plunge ' <<<"$output")" 20000
    assert_lacks "$output" truncated
  done
}

@test "a running signal handler's stack continues from the alternate stack into the thread's own" {
  start_ready "$RESTLESS-fp" handler-spin
  assert_matches "$(xhstack dump "$PID" --format json | own_chain in_handler)" 'in_handler raise_it main _start$'
}

@test "a dump shows a main thread that has exited, and the other threads too" {
  start_ready "$TARGETS/awkward" zombie-leader
  eventually is_in_state "$PID" Z
  run -0 xhstack "$PID"
  assert_contains "$output" "Thread $PID \"awkward\" (exited)"
  assert_contains "$output" worker_parked
}

@test "given a thread's id, dump shows that thread's whole process" {
  start_asleep "$TARGETS/awkward" names
  local threads=("/proc/$PID/task"/*)
  run -0 xhstack "${threads[-1]##*/}"
  assert_contains "${lines[0]}" "Process $PID:"
}

@test "any thread name survives JSON, and no control character reaches the terminal" {
  start_asleep "$TARGETS/awkward" names
  assert_equal "$(xhstack dump "$PID" --format json | jq -c '[.processes[0].threads[1:][].name] | sort')" \
    '["a) R (b","line\nbreak","say \"hi\" it'\''s","semi;back\\","two words"]'
  start_asleep "$RESTLESS" escape
  for arguments in "$PID" "$PID --format gstack" "$PID --format json" "record -p $PID -n 1 --per-thread"; do
    # shellcheck disable=SC2086 # several words
    run -0 xhstack $arguments
    assert_contains "$output" '[2J'
    assert_equal "$(LC_ALL=C tr -cd '\033\007\233' <<<"$output")" ''
  done
}

@test "--unique folds equal stacks, with their count and names" {
  start_asleep "$TARGETS/awkward" names
  run -0 xhstack dump "$PID" --unique
  assert_matches "$output" '5 threads .*"two words".* \(sleeping\): [0-9]+, '
  assert_equal "$(grep -c named_parked <<<"$output")" 1
  assert_equal "$(xhstack dump "$PID" --unique --format json | jq -c '[.processes[].threads[] | [.count, (.members | length)]]')" '[[5,5],[1,1]]'
}

@test "a cycle of mutexes is a deadlock, with or without frame pointers" {
  for program in awkward awkward-fp; do
    start_asleep "$TARGETS/$program" deadlock
    run -0 xhstack "$PID"
    assert_matches "${lines[-1]}" '^Deadlock: thread ([0-9]+) waits in futex on mutex .* thread ([0-9]+) holds; thread ([0-9]+) .* thread ([0-9]+) holds\.$'
    assert_equal "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}" "${BASH_REMATCH[4]} ${BASH_REMATCH[3]}"
    assert_equal "$(xhstack dump "$PID" --format json | jq -c '[.processes[].threads[].deadlocked]')" '[null,true,true]'
  done
}

@test "waiting for a lock whose holder can go on is not reported as a deadlock" {
  touch lock
  start flock lock sleep 100
  local holder=$PID
  eventually grep -q " $holder " /proc/locks
  start flock lock true
  eventually grep -q -- "-> .* $PID " /proc/locks
  run -0 xhstack dump "$PID" "$holder"
  assert_contains "$output" "1 thread waits in flock on $PWD/lock, which process $holder holds"
  assert_lacks "$output" Deadlock
}

@test "dump --children includes a process's descendants" {
  start "$RESTLESS" traced
  eventually grep -q ready "$LOG"
  assert_equal "$(xhstack dump "$PID" --children --no-stop --format json | jq -c '[.processes[].threads[].name]')" '["restless","debugger"]'
}

@test "with a low limit on open files, dump shows every process or says how many it could not read" {
  start_ready bash -c 'for i in {1..70}; do sleep 100 & done; echo ready; wait'
  dump_within() {
    ulimit "$@" && xhstack dump "$PID" --children --names-only
  }
  for limit in '-Sn 40' '-n 128'; do
    # shellcheck disable=SC2086 # two words
    run -0 dump_within $limit
    assert_equal "$(grep -c '^Thread' <<<"$output")" 71
    assert_lacks "$output" unloaded
  done
  run -1 dump_within -n 40
  assert_contains "$output" 'too many open files; raise the limit'
  assert_contains "$output" "$((71 - $(grep -c '^Thread' <<<"$output"))) child processes could not be read"
}

@test "wrong usage of dump or record exits 2, with one line that says what is wrong" {
  while IFS='|' read -r arguments expected; do
    # shellcheck disable=SC2086 # several words
    run --separate-stderr -2 xhstack $arguments
    assert_equal "$output/${#stderr_lines[@]}" /1
    assert_contains "$stderr" "$expected"
  done <<'END'
|no process id given
dump|no process given
redis|'redis' is neither a process id nor a subcommand
dump redis|'redis' is not a process id
dump 12x|'12x' is not a process id
dump 0|'0' is not a process id
dump 99999999999|'99999999999' is not a process id
recrod|did you mean 'record'?
dump 1 --format xml|--format takes text|gstack|json, not 'xml'
dump 1 --format|--format needs a value
dump 1 --frob|unknown option '--frob'
dump 1 --freeze --no-stop|rule each other out
dump 1 --stop --no-stop|--no-stop and --stop rule each other out
dump 1 --frames php --stop|rules out --stop
dump --exe a|needs --core
record|no process given
record 812 sleep|not both
record -p -d 1|the process id is empty
record -p 1 -n 0|--rounds takes a whole number
record -p 1 -r fast|--rate takes a number
record -p 1 -d nan|--duration takes a time
record -p 1 -o out.xyz|out.xyz
END
}

@test "dumping a process that doesn't exist exits 1, and says so" {
  run --separate-stderr -1 xhstack 2147483647
  assert_equal "$stderr" 'xhstack: cannot inspect process 2147483647: no such process; check the id with ps or pidof'
}

@test "if one of several processes doesn't exist, dump prints the others and exits 1" {
  start_asleep "$TARGETS/awkward" epoll
  run -1 xhstack dump 2147483647 "$PID"
  assert_contains "$output" epoll_parked
}

@test "dumping a zombie says that it is one, and names its parent" {
  # shellcheck disable=SC2016 # for the inner shell
  start_ready sh -c 'sleep 0.2 & echo "ready $!"; exec sleep 100'
  local child
  child=$(cut -d ' ' -f 2 "$LOG")
  eventually is_in_state "$child" Z
  run -1 xhstack "$child"
  assert_contains "$output" "is a zombie until its parent (pid $PID) reaps it"
}

@test "a traced process can be dumped, but --stop is refused with the name of its tracer" {
  start_asleep "$RESTLESS" traced
  run --separate-stderr -1 xhstack "$PID" --stop
  assert_matches "$stderr" "^xhstack: cannot inspect process $PID: it is already traced by debugger \(pid [0-9]+\); detach that first"
  run -0 xhstack dump "$PID"
  assert_contains "$output" ' traced '
}

@test "dump explains why it can't read another user's process, or one that isn't dumpable" {
  become_nobody
  start_asleep "$RESTLESS" timed
  run -1 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" "$PID"
  assert_equal "$output" "xhstack: cannot inspect process $PID: permission denied, as it belongs to user root; run as root, with sudo"
  start_asleep "${AS_NOBODY[@]}" "$PUBLIC/restless" secretive
  run -1 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" "$PID"
  assert_contains "$output" 'it is not dumpable'
}

@test "an ordinary user can inspect their own process" {
  become_nobody
  start_ready "${AS_NOBODY[@]}" "$PUBLIC/restless" spin
  eventually count_exceeds 0
  run -0 "${AS_NOBODY[@]}" "$PUBLIC/xhstack" "$PID"
  assert_contains "$output" spinner
  assert_lacks "$output" truncated
}

@test "--frames php on a program that isn't PHP says that it found no PHP" {
  start_asleep "$TARGETS/awkward" epoll
  run -1 xhstack dump "$PID" --frames php
  assert_contains "$output" 'found no PHP'
  run -1 xhstack record -p "$PID" --frames php
  assert_contains "$output" 'found no PHP'
}

@test "dump fails if its output can't be written" {
  start_asleep "$TARGETS/awkward" epoll
  run -1 sh -c "xhstack $PID >/dev/full"
  assert_contains "$output" 'cannot write to standard output'
}
