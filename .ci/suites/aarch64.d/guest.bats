#!/usr/bin/env bats
# What only the aarch64 machine is asked. ../aarch64 starts it, and checks what it leaves in out/.

load ../../../tests/cli/lib/common
load ../../../tests/cli/lib/symbols

@test "a core file from the kernel gives every stack through signed return addresses, and the waits" {
  grep -qw paca /proc/cpuinfo
  ulimit -c unlimited
  park "$TARGETS/frames" abort
  eventually other_threads_are_blocked "$PID"
  xhstack dump --format gstack "$PID" | grep -o '^Thread .*)' | sort >live.threads
  kill -USR1 "$PID"
  assert_exits 134 "$PID"
  mv core* "$ROOT/out/core"
  dump --core "$ROOT/out/core"
  cp dump.json "$ROOT/out/core.json"
  assert_matches "$(whole_chain 0)" ' raise abort aborts run_scenario main .* _start$'
  assert_equal "$(chain 1)" "parked bystander"
  assert_equal "$(jq -c '[.processes[0].threads[].wait.syscall]' dump.json)" '[null,"ppoll"]'
  # The headings have each thread's pthread_t.
  xhstack dump --format gstack --core "$ROOT/out/core" | grep -o 'Thread 0x[0-9a-f]* (LWP [0-9]*)' >core.threads
  assert_equal "$(grep -cFf core.threads live.threads)" 2
}

@test "a core file from x86-64 is read" {
  dump --core "$ROOT/x86_64/core" --exe "$ROOT/x86_64/frames"
  cp dump.json "$ROOT/out/x86_64.json"
  assert_matches "$(whole_chain)" '^pause parked on_second .* on_first .* nested run_scenario main .* _start$'
}

@test "samples in PLT stubs and in the vDSO, which have no unwind tables, are named and whole" {
  start_ready "$TARGETS/steps"
  has_both() {
    xhstack record -p "$PID" --mode cpu -r 500 -n 500 -o steps.folded && cat steps.folded >>all.folded
    grep -q '^_start;.*;with_alloca;strlen@plt ' all.folded &&
      grep -q '^_start;.*;steps;clock_gettime;__kernel_clock_gettime ' all.folded
  }
  eventually has_both
  run -1 grep -vE '^_start;.*;main;steps[; ]' all.folded
}

@test "threads that wait in musl have whole stacks, with the return addresses that they recorded" {
  all_wait() {
    [[ $(wc -l <"$LOG") == 31 && $(cat /proc/"$PID"/task/*/status | grep -c '^State:.S') == 14 ]]
  }
  for program in dynamic bare; do
    start "$ROOT/musl/$program" waits
    eventually all_wait
    dump "$PID"
    jq -r '.processes[0].threads[] | .truncated // "\(.tid) \(.frames[].address)"' dump.json >found
    run -1 grep -v '^[0-9]* 0x' found
    assert_equal "$(awk 'NR == FNR { found[$0]; next } !($1 " " $3 in found)' found "$LOG")" ''
  done
}

@test "a PHP request has its age, which PHP keeps in another place than on x86-64" {
  start_ready php -n "$DATA/php/stacks.php" in_flock
  dump "$PID" --frames php
  assert_between "$(jq '.processes[0].threads[0].request.seconds | floor' dump.json)" 0 600
}

@test "the tracer reads the virtual counter, and its times agree with PHP's own clock" {
  run -0 php -n -d "extension=$BUILD/xhprof.so" --ri xhprof
  assert_contains "$output" 'Clock => CNTVCT'
  # shellcheck disable=SC2016 # PHP's own variables
  run -0 php -n -d "extension=$BUILD/xhprof.so" -r 'xhprof_enable(); $start = hrtime(true); usleep(200000);
    $took = hrtime(true) - $start; echo intdiv(100000 * xhprof_disable()["main()==>usleep"]["wt"], $took);'
  assert_between "$output" 50 105
}
