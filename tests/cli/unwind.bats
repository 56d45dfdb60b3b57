#!/usr/bin/env bats
# Stacks are whole where they can be, and visibly cut where they can't.

load lib/common
load lib/symbols

is_stopped() {
  [[ -e /proc/$1 ]] && ! grep -h '^State' "/proc/$1"/task/*/status | grep -qv 'T (stopped)'
}

# Stops the process first, so that gdb sees the same stacks as our dump.
compare_with_gdb() {
  # gdb invents a caller for a thread that hasn't left clone yet.
  eventually other_threads_are_blocked "$PID"
  kill -STOP "$PID"
  eventually is_stopped "$PID"
  dump "$PID"
  assert_gdb_agrees -p "$PID"
  end_with KILL 137
}

@test "a stack is whole through frames that use alloca" {
  park "$TARGETS/frames" alloca
  assert_whole_chain "parked with_alloca with_alloca alloca_twice main _start"
}

@test "a stack is whole through a frame that realigns the stack pointer" {
  park "$TARGETS/frames" realigned
  assert_whole_chain "parked realigned realign main _start"
}

@test "a stack is whole through frames based on each callee-saved register" {
  park "$TARGETS/frames" registers
  assert_whole_chain "parked ${BASED_ON[*]} registers main _start"
}

@test "a stack is whole through the dynamic linker's frame, which is based on rbx" {
  park "$TARGETS/plugins" resolve
  assert_whole_chain "lazily_bound main _start"
}

@test "the stack of a library's constructor leads to the dynamic linker's own start" {
  echo '#include "target.h"
    __attribute__((constructor)) static void early(void) { become_target(); ready(); PARK(); }' |
    gcc -shared -fPIC -I "$SOURCES" -o early.so -x c -
  park env LD_PRELOAD="$PWD/early.so" true
  assert_whole_chain "early"
  assert_matches "$(whole_chain)" ' _dl_init _start$'
}

@test "a stack is whole from a handler on an alternate stack that interrupted a function's first byte" {
  for program in awkward awkward-fp; do
    park "$TARGETS/$program" signal
    assert_whole_chain "handler_parked on_signal interrupted_spin main _start"
  done
}

@test "a stack is whole through a signal handler that interrupted another" {
  park "$TARGETS/frames" nested
  assert_whole_chain "parked on_second on_first nested main _start"
}

@test "a crash handler's stack shows the function that called a null pointer" {
  park "$TARGETS/frames" null
  assert_whole_chain "parked on_crash ? call_null main _start"
}

@test "a function that ends in a call that never returns is still named as the caller" {
  park "$TARGETS/awkward" noreturn
  assert_whole_chain "noreturn_parked ends_in_call main _start"
}

@test "a native stack of 20,000 frames is whole" {
  park "$TARGETS/awkward" deep
  dump "$PID"
  assert_equal "$(chain | tr ' ' '\n' | uniq -c | xargs)" "1 deep_parked 20000 deep_recurse 1 main 1 _start"
}

@test "a context made by makecontext has a root of its own" {
  park "$TARGETS/frames" context
  assert_whole_chain "parked in_context"
  assert_matches "$(whole_chain)" 'in_context __start_?context$'
}

@test "a stack is whole in vfork, which keeps its return address in a register" {
  park "$TARGETS/awkward" vfork
  assert_whole_chain "vfork_parked main _start"
}

@test "a stack is whole in posix_spawn, whose clone has no unwind tables" {
  mkfifo never-opened
  park "$TARGETS/frames" spawn never-opened
  eventually grep -q '^State:.D' "/proc/$PID/status"
  assert_whole_chain "spawn_blocked main _start"
}

@test "code without unwind tables is unwound by its frame pointer" {
  park "$TARGETS/frames" pointer
  assert_whole_chain "parked with_frame_pointer pointer main _start"
  park "$TARGETS/frames" jit
  assert_whole_chain "parked JS:~handler app.js:7 run_generated jit main _start"
}

@test "code with neither unwind tables nor a frame pointer ends the stack with a mark" {
  park "$TARGETS/frames" no-tables
  dump "$PID"
  assert_equal "$(chain)" "parked without_tables"
  assert_equal "$(cut_reason)" "no unwind information"
  run -0 xhstack "$PID"
  assert_contains "$output" "no unwind information"
}

@test "code without a frame pointer is not unwound by its caller's, which would skip a frame" {
  park "$TARGETS/frames" jit-bare
  dump "$PID"
  assert_equal "$(chain)" "parked JS:~handler app.js:7"
  assert_equal "$(cut_reason)" "no unwind information"
}

@test "a zeroed return address is not taken for the root" {
  park "$TARGETS/frames" smashed
  dump "$PID"
  assert_equal "$(chain)" "parked smash"
  assert_equal "$(cut_reason)" "corrupt stack"
}

@test "stacks are whole in static, static PIE and lld-linked programs, and with only .debug_frame" {
  for flags in -static -static-pie -fuse-ld=lld -fno-asynchronous-unwind-tables; do
    build_frames program gcc "$flags"
    park ./program alloca
    dump "$PID"
    assert_matches "$(whole_chain)" '^pause parked with_alloca with_alloca alloca_twice run_scenario main .* _start$'
    assert_equal "$(cut_reason)" ""
    rm program
  done
}

@test "a Go program's stacks end at its runtime's roots" {
  cat >main.go <<'EOF'
package main

import "syscall"

//go:noinline
func parked() {
	syscall.Write(1, []byte("ready\n"))
	for {
		syscall.Pause()
	}
}

func main() { parked() }
EOF
  GOCACHE=$PWD/cache go build -o program main.go
  start_ready ./program
  goroutine_is_whole() {
    dump "$PID" || return
    jq -e '.processes[0].threads[] | select(.truncated | not) | [.frames[].function] | join(" ")
      | select(test("Pause main.parked main.main runtime.main runtime.goexit"))' dump.json
  }
  eventually goroutine_is_whole
}

@test "samples in prologues, epilogues, stubs and the vDSO all reach the root" {
  start_ready "$TARGETS/steps"
  for mode in wall cpu; do
    xhstack record -p "$PID" --mode "$mode" -r 2000 -n 1000 -o steps.folded
    grep -q ';main;steps;with_alloca' steps.folded
    # A thread that was slow to stop has only a mark, and no frames.
    run -1 grep -vE '^_start;.*;main;steps[; ]|^[^;]*$' steps.folded
  done
}

@test "our stacks match gdb's for Redis" {
  start_redis
  compare_with_gdb
}

@test "our stacks match gdb's in signal handlers, locks and the vDSO, with and without frame pointers" {
  for program in awkward awkward-fp; do
    for scenario in epoll signal deadlock names vdso noreturn; do
      start_ready "$TARGETS/$program" "$scenario"
      compare_with_gdb
    done
  done
}

@test "our stacks match gdb's while signals arrive, and while threads start and end" {
  # gdb invents a caller for a thread that hasn't left clone yet.
  stops_outside_clone() {
    kill -CONT "$PID" && sleep 0.01 && kill -STOP "$PID"
    eventually is_stopped "$PID" && dump "$PID" &&
      jq -e 'all(.processes[0].threads[]; .frames[0].function // "" | test("clone") | not)' dump.json
  }
  for program in awkward awkward-fp; do
    for scenario in signals churn; do
      start_ready "$TARGETS/$program" "$scenario"
      eventually stops_outside_clone
      assert_gdb_agrees -p "$PID"
      kill -KILL "$PID"
    done
  done
}

@test "our stacks match gdb's through frames that are hard to unwind" {
  for scenario in alloca realigned registers nested null inlined cold pointer; do
    park "$TARGETS/frames" "$scenario"
    compare_with_gdb
  done
  park "$TARGETS/frames-no-pie" registers
  compare_with_gdb
}

@test "our stacks match gdb's for 20,000 frames, for C++ and for a static program" {
  park "$TARGETS/awkward" deep
  compare_with_gdb
  build_frames static gcc -static
  park ./static nested
  compare_with_gdb
  g++ -O2 -g -o names "$SOURCES/names.cc"
  park ./names
  compare_with_gdb
}

@test "our stacks match gdb's in libraries, and in busy programs wherever they are stopped" {
  park "$TARGETS/plugins" resolve
  compare_with_gdb
  park "$TARGETS/plugins" load "$TARGETS/libred.so" red
  compare_with_gdb
  start_ready "$TARGETS/stall" 3
  compare_with_gdb
  start_ready "$TARGETS/steps"
  compare_with_gdb
}

@test "native stacks through PHP's JIT code and Fibers reach their root" {
  cat >spin.php <<'EOF'
<?php
function spin() {
    echo "ready\n";
    for ($end = time() + 120; time() < $end;)
        for ($i = $sum = 0; $i < 1000000; $i++) $sum += $i % 7;
}
$argc > 1 ? (new Fiber('spin'))->start() : spin();
EOF
  for case in '_start;.*;zend_execute;' 'make_fcontext;.*;zend_call_function;|fiber'; do
    IFS='|' read -r root argument <<<"$case"
    start_ready php -n -d zend_extension=opcache -d opcache.enable_cli=1 -d opcache.jit=tracing \
      -d opcache.jit_buffer_size=16M -d opcache.file_update_protection=0 spin.php ${argument:+"$argument"}
    xhstack record -p "$PID" --frames native -r 500 -n 100 -o php.folded
    kill "$PID"
    grep "^$root.*\[JIT code] " php.folded
  done
}
