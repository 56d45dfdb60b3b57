#!/usr/bin/env bats
# PHP's frames, among the C frames and alone.

load lib/common
load lib/php

C='( \[[^]]*\])' # a C frame, in a pattern for `mixed_chain`

@test "PHP frames stand in their places among the C frames" {
  start_scenario in_flock
  assert_matches "$(mixed_chain "$PID")" \
    "^\[_start\]$C* \[php_execute_script[_ex]*\]$C* main\(\) in_flock array_map Cache::lock flock$C* \[flock\]$"
}

@test "PHP frames stand in their places beside Xdebug, which comes between all calls" {
  # With an observer too, calls are made from the part of the interpreter loop that has no name.
  start_ready php -n -d zend_extension=xdebug -d "extension=$BUILD/xhprof.so" "$SCRIPTS/stacks.php" in_flock
  eventually waits_in "$PID" flock
  assert_matches "$(mixed_chain "$PID")" \
    "^\[_start\]$C* main\(\)$C* in_flock$C* array_map$C* Cache::lock$C* flock$C* \[flock\]$"
}

@test "each PHP frame of a blocked script has its file and line" {
  start_scenario in_flock
  local lines
  lines="$(at 'main()') $(at in_flock) array_map $(at Cache::lock) flock"
  assert_equal "$(php_lines "$PID")" "$lines"
  assert_equal "$(php_lines "$PID" --frames php)" "$lines"
  assert_equal "$(thread '[.frames[] | select(.kind == "php").file // empty] | unique[]' "$PID")" \
    "$SCRIPTS/stacks.php"
}

@test "--frames shows only PHP frames, or only native ones" {
  start_scenario in_flock
  assert_equal "$(thread '[.frames[].kind] | unique[]' "$PID" --frames php)" php
  assert_equal "$(thread '[.frames[].kind] | unique[]' "$PID" --frames native)" native
  assert_contains "$(mixed_chain "$PID" --frames native)" '[execute_ex]'
}

@test "--vm-frames keeps the interpreter's frames, each next to what it runs" {
  start_scenario in_flock
  assert_matches "$(mixed_chain "$PID" --vm-frames --names-only)" \
    "\[execute_ex\] main\(\) in_flock$C+ array_map \[zend_call_function\]$C? \[execute_ex\] Cache::lock$C+ flock"
}

@test "a dump names PHP functions as the extension names them" {
  start_scenario with_every_name
  local closure='{closure}'
  php_is_at_least 8.4 && closure='{closure:Base::inherited():24}'
  local names="main() with_every_name Base::inherited Base::$closure Base::__call Factory::__callStatic"
  names+=' class@anonymous::run eval run_init::lib/part.php App\Jobs\work park sleep'
  assert_equal "$(php_chain "$PID")" "$names"
  assert_equal "$(php_chain "$PID" --frames php)" "$names"
}

@test "a dump shows every generator in a chain of yield from" {
  start_scenario in_generators
  local lines
  lines="$(at 'main()') $(at in_generators) $(at outer) $(at middle) $(at inner) $(at park) sleep"
  assert_equal "$(php_lines "$PID")" "$lines"
  assert_equal "$(php_lines "$PID" --frames php)" "$lines"
  assert_matches "$(mixed_chain "$PID")" "in_generators$C* outer middle inner park sleep$C+$"
}

@test "PHP frames alone are read through a long chain of yield from" {
  start_scenario in_many_generators
  assert_matches "$(php_chain "$PID" --frames php)" '^main\(\) in_many_generators( relay){12} inner park sleep$'
}

@test "a chain of generators is shown together, after the C frames that resume it" {
  start_scenario in_iterator
  assert_matches "$(mixed_chain "$PID")" "iterator_to_array \[spl_iterator_apply\]$C* outer middle inner park "
}

@test "a Fiber's frames are shown under the call that resumed it" {
  php_is_at_least 8.1 || skip 'Fibers came with PHP 8.1'
  start_scenario in_fiber
  assert_matches "$(mixed_chain "$PID")" "main\(\) in_fiber Fiber::resume$C+ task array_map park sleep$C+$"
  assert_equal "$(php_chain "$PID" --frames php)" 'main() in_fiber Fiber::resume task array_map park sleep'
}

@test "an error handler inside a callback is shown in its place among the C frames" {
  start_scenario in_error_handler
  assert_matches "$(mixed_chain "$PID")" \
    "in_error_handler usort$C* \[zend_insert_sort\]$C* compare$C* \[zend_error[a-z_]*\]$C* on_warning park sleep$C+$"
}

@test "a destructor that runs because of an exception is shown under the frame that remains" {
  start_scenario in_destructor
  assert_matches "$(mixed_chain "$PID")" " main\(\)$C* \[zend_objects_destroy_object\]$C* Mortal::__destruct park sleep$C+$"
  assert_equal "$(php_chain "$PID" --frames php)" 'main() Mortal::__destruct park sleep'
}

@test "a shutdown function is shown under PHP's shutdown code, without main()" {
  start_scenario at_shutdown
  assert_matches "$(mixed_chain "$PID")" "^\[_start\]$C* \[php_request_shutdown\]$C* park sleep$C+$"
}

@test "a PHP stack of 30,000 frames is whole" {
  start_scenario deep
  for frames in all php; do
    assert_equal "$(php_chain "$PID" --frames "$frames" | tr ' ' '\n' | uniq -c | xargs)" \
      '1 main() 1 deep 30001 descend 1 park 1 sleep'
  done
}

@test "a running PHP function has a line only together with native frames" {
  start_php "$SCRIPTS/stacks.php" spinning
  local callers
  callers="$(at 'main()') $(at spinning) array_map"
  has_line() { [[ $(php_lines "$PID") == "$callers $(at spin)" ]]; }
  eventually has_line
  assert_equal "$(php_lines "$PID" --frames php)" "$callers spin"
}

@test "PHP frames and lines are the same with opcache" {
  start_scenario in_flock "${OPCACHE[@]}"
  grep -q /dev/zero "/proc/$PID/maps"
  assert_equal "$(php_lines "$PID")" "$(at 'main()') $(at in_flock) array_map $(at Cache::lock) flock"
}

@test "under the JIT, the stack still reaches its root" {
  php_is_at_least 8.0 || skip 'the JIT came with PHP 8.0'
  for mode in tracing function; do
    start_php "${OPCACHE[@]}" -d "opcache.jit=$mode" -d opcache.jit_buffer_size=16M \
      "$SCRIPTS/stacks.php" in_hot_loop
    is_in_jit_code() { [[ $(mixed_chain "$PID" --vm-frames) == *'[zend_call_function] [] hot '* ]]; }
    eventually is_in_jit_code
    assert_matches "$(mixed_chain "$PID")" "^\[_start\]$C* main\(\) in_hot_loop array_map hot usleep$C+$"
    assert_contains "$(php_lines "$PID")" "$(at hot) usleep"
  done
}

@test "a function that runs as JIT code has no line" {
  php_is_at_least 8.0 || skip 'the JIT came with PHP 8.0'
  start_php "${OPCACHE[@]}" -d opcache.jit=function -d opcache.jit_buffer_size=16M \
    "$SCRIPTS/stacks.php" spinning
  has_no_line() { [[ $(php_lines "$PID") == "$(at 'main()') $(at spinning) array_map spin" ]]; }
  eventually has_no_line
  assert_matches "$(mixed_chain "$PID")" "^\[_start\]$C* main\(\) spinning array_map spin$"
}

@test "a core file gives the PHP frames, lines and script of the process" {
  start_scenario in_flock
  gdb -batch -p "$PID" -ex 'gcore php.core' >/dev/null 2>&1
  local core=(--core php.core --exe "/proc/$PID/root$(readlink "/proc/$PID/exe")")
  assert_equal "$(php_lines "${core[@]}")" "$(at 'main()') $(at in_flock) array_map $(at Cache::lock) flock"
  assert_equal "$(thread .request.script "${core[@]}")" "$SCRIPTS/stacks.php"
}

@test "a recording never mixes the frames of two PHP chains that take turns in the same memory" {
  start_php "$SCRIPTS/churn.php"
  xhstack record -p "$PID" --frames php -r 5000 -n 5000 -o churn.folded
  grep -q '^main();[ab]1' churn.folded
  run -1 grep -Ev '^(main\(\)(;a1(;a2(;a3)?)?|;b1(;b2(;b3)?)?)?|\[.*\]) [0-9]+$' churn.folded
}

@test "--frames php never stops the target" {
  start_php "$SCRIPTS/stacks.php" spinning
  switches() { grep ^voluntary_ctxt_switches "/proc/$PID/status"; }
  local before
  before=$(switches)
  xhstack record -p "$PID" --frames php -r max -n 200 -o wall.folded
  xhstack record -p "$PID" --frames php --mode cpu -r 500 -n 100 -o cpu.folded
  assert_equal "$(switches)" "$before"
  grep -q ';spin ' wall.folded
  grep -q ';spin ' cpu.folded
}

@test "--mode cpu gives PHP frames among the C frames" {
  start_php "$SCRIPTS/stacks.php" spinning
  xhstack record -p "$PID" --mode cpu -r 500 -n 100 -o cpu.folded
  assert_matches "$(cat cpu.folded)" '_start;.*;main\(\);spinning;array_map;spin [0-9]+'
}

@test "record follows a PHP that it starts" {
  xhstack record --frames php -o run.folded -- "${WITH_PHP[@]}" php -n -r 'function nap() { sleep(1); } nap();'
  grep -q '^main();nap;sleep ' run.folded
}
