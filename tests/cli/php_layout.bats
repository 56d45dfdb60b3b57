#!/usr/bin/env bats
# Builds of PHP that have no built-in layout, and the layout files that users make for them.
# shellcheck disable=SC2154 # bats sets stderr

load lib/common
load lib/php

TOOL=$ROOT/scripts/xhstack-php-layout
SAMPLE=$SCRIPTS/8.2.layout

# dump_other VERSION API DEBUG THREAD_SAFE [OPTION...]
dump_other() {
  start_ready "$TARGETS/php/other-php" "${@:1:4}"
  run --separate-stderr -0 xhstack dump "$PID" "${@:5}"
  assert_contains "$output" execute_ex
}

@test "a PHP with no built-in layout gets its C frames, and a warning that says what to do" {
  dump_other 8.9.9 20300831 0 0
  assert_matches "$stderr" 'PHP 8\.9\.9 .*no built-in layout.*xhstack-php-layout.*--php-layout FILE'
  dump_other 9.0.0-dev 20990101 0 0
  assert_matches "$stderr" 'PHP 9\.0\.0 .*no built-in layout'
}

@test "a debug or too old PHP is not read with a built-in layout" {
  dump_other 8.2.1 20220829 1 0
  assert_matches "$stderr" 'debug build.*no built-in layout'
  dump_other 7.3.33 20180731 0 0
  assert_matches "$stderr" 'PHP 7\.3\.33 .*too old'
}

@test "PHP 7.4 to 8.6 are built in" {
  local build
  for build in 7.4.33:20190902 8.3.9:20230831 8.6.0:20260924; do
    dump_other "${build%:*}" "${build#*:}" 0 0
    assert_equal "$stderr" ''
    assert_contains "$output" idle
  done
}

@test "a thread-safe PHP that hides its globals gets its C frames, and a warning" {
  dump_other 8.2.1 20220829 0 1
  assert_matches "$stderr" 'thread-safe.*does not export its globals.*xhprof\.so'
}

@test "the threads of a thread-safe PHP are told from the others" {
  start_ready "$TARGETS/php/other-php" 8.2.1 20220829 0 1 3
  assert_equal "$(jq_of -c "[.processes[].threads[].tid != $PID]" xhstack dump "$PID" --frames php --format json)" \
    '[true,true,true]'
}

@test "fields for values that don't fit the target are not used" {
  "${WITH_PHP[@]}" "$TOOL" >own.layout
  start_scenario in_flock
  local field
  for field in class_constructor class_slot_count property_class parameter_size object_slots; do
    sed "s/^$field = .*/$field = 16/" own.layout >wrong.layout
    run --separate-stderr -0 xhstack dump "$PID" --args --php-layout wrong.layout
    assert_contains "$output" Cache::lock
    assert_lacks "$output" 'path = '
    assert_matches "$stderr" 'needs a newer layout file'
  done
}

@test "fields for the heap's roots that don't fit the target are not used" {
  "${WITH_PHP[@]}" "$TOOL" >own.layout
  start_scenario in_flock
  xhstack heap "$PID" --php-layout own.layout >/dev/null
  local field
  for field in executor_classes executor_resources executor_error_handlers compiler_strings; do
    sed "s/^$field = .*/$field = 24/" own.layout >wrong.layout
    run -1 xhstack heap "$PID" --php-layout wrong.layout
    assert_contains "$output" 'needs a newer layout file'
  done
}

@test "--frames php fails where PHP can't be read" {
  start_ready "$TARGETS/php/other-php" 8.9.9 20300831 0 0
  run -1 xhstack dump "$PID" --frames php
  assert_contains "$output" 'no built-in layout'
}

@test "a layout file is used only for the PHP build that it was made for" {
  dump_other 8.9.9 20300831 0 0 --php-layout "$SAMPLE"
  assert_matches "$stderr" 'PHP 8\.9\.9 .*is not what the layout .*8\.2\.layout is for \(API 20220829\)'
  sed 's/^api = .*/api = 20300831/' "$SAMPLE" >8.9.layout
  dump_other 8.9.9 20300831 0 0 --php-layout 8.9.layout
  assert_equal "$stderr" ''
  assert_contains "$output" idle
}

@test "xhstack-php-layout makes a layout file that xhstack then uses" {
  "${WITH_PHP[@]}" "$TOOL" >own.layout
  start_scenario in_flock
  assert_equal "$(php_chain "$PID" --php-layout own.layout)" 'main() in_flock array_map Cache::lock flock'
  # Offset 24 is a function's prototype, which is null here, so the class's name must disappear.
  sed -i 's/^function_class = .*/function_class = 24/' own.layout
  assert_equal "$(php_chain "$PID" --php-layout own.layout)" 'main() in_flock array_map lock flock'
}

@test "a missing or damaged layout file is refused, with the reason" {
  refused() {
    run -1 xhstack dump $$ --php-layout bad.layout
    assert_matches "$output" "bad.layout.*$1"
  }
  refused 'No such file'
  grep -v ^op_line "$SAMPLE" >bad.layout
  refused 'op_line is missing.*xhstack-php-layout'
  sed '3s/=.*/= -1/' "$SAMPLE" >bad.layout
  refused "line 3: expected 'name = number'"
  sed '3s/^/x/' "$SAMPLE" >bad.layout
  refused 'line 3: not a name'
  cat "$SAMPLE" "$SAMPLE" >bad.layout
  refused 'api is given twice'
  sed 's/^frame_op = .*/frame_op = 4000000000/' "$SAMPLE" >bad.layout
  refused "don't fit together"
}

@test "xhstack-php-layout says when PHP's headers or a C compiler are missing" {
  run -1 "$TOOL" ./no-php-config
  assert_contains "$output" "cannot run ./no-php-config; install PHP's headers"
  CC=no-cc run -1 "$TOOL"
  assert_contains "$output" "no C compiler 'no-cc'"
}
