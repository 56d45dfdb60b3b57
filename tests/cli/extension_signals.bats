#!/usr/bin/env bats
# An automatic run is saved when a signal or a time limit ends its process.
# shellcheck disable=SC2034 # variables for lib/runs

load lib/common
load lib/php
load lib/runs

PAGE=$DATA/extension/signalled.php

# start_doing WHAT [SETTING...]: a shell's background jobs ignore SIGINT and SIGQUIT, so undo that.
start_doing() {
  rm -f runs/*
  local overrides=("${@:2}")
  start_ready prlimit --core=0 env --default-signal php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 \
    "${overrides[@]/#/-d}" "$PAGE" "$1"
}

@test "SIGHUP, SIGINT, SIGQUIT and SIGTERM each save the run, and then kill PHP as they would have" {
  for signal in 1 2 3 15; do
    start_doing blocked
    eventually waits_in "$PID" sleep
    end_with "$signal" $((128 + signal))
    assert_equal "$(<"$LOG")" ready
    assert_equal "$(from_run '.["blocked==>sleep"].ct')" 1
    assert_equal "$(from_meta '[.signal, .status, .fatal]')" "[$signal,null,false]"
  done
}

@test "a signal saves the run of a program that reads, calls, loops or is in a long builtin" {
  for work in reading calling looping hashing; do
    start_doing "$work"
    end_with TERM 143
    assert_equal "$(<"$LOG")" ready
    assert_equal "$(from_run ".[\"main()==>$work\"].ct")" 1
  done
}

@test "a signal saves the run of a loop that the JIT has compiled" {
  for jit in tracing function; do
    start_doing looping zend_extension=opcache opcache.enable_cli=1 opcache.jit_buffer_size=16M \
      opcache.file_update_protection=0 "opcache.jit=$jit"
    end_with TERM 143
    assert_equal "$(from_run '.["main()==>looping"].ct')" 1
  done
}

@test "a signal saves a sampled run, with the time in the builtin that it interrupted" {
  for tracing in 1 0; do
    start_doing blocked xhprof.auto_mode=sample xhprof.sampling_interval=1000 "xhprof.tracing=$tracing"
    eventually waits_in "$PID" sleep
    sleep 0.05
    end_with TERM 143
    assert_equal "$(from_run '.["blocked==>sleep"].ct >= 45')" true
  done
}

@test "a program that handles or ignores signals goes on doing so" {
  start_doing handling
  kill -INT "$PID"
  end_with TERM 7
  assert_equal "$(<"$LOG")" $'ready\nshut down'
  assert_equal "$(from_meta '[.signal, .status]')" '[null,7]'
}

@test "a signal that PHP was started to ignore stays ignored" {
  start_ready nohup php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 "$PAGE" calling
  kill -HUP "$PID"
  end_with TERM 143
  assert_equal "$(from_meta .signal)" 15
}

@test "a program that cleans up and then sends itself the signal again leaves its run" {
  start_doing resending
  end_with TERM 143
  assert_equal "$(from_meta .signal)" 15
}

@test "a request that PHP-FPM kills for request_terminate_timeout leaves its run" {
  POOL=('request_terminate_timeout = 1')
  serve xhprof.auto_share=1 output_buffering=4096
  run visit '/slow?do=blocked'
  eventually grep -q 'exited on signal 15' fpm.log
  assert_equal "$(from_run '.["blocked==>sleep"].wt > 500000')" true
  assert_equal "$(from_meta '[.path, .signal, .status]')" '["/slow",15,null]'
}

@test "max_execution_time leaves a run, even if PHP has to end the process inside a builtin" {
  start_doing looping max_execution_time=1
  assert_exits 255 "$PID"
  assert_equal "$(from_meta .fatal)" true

  start_doing hashing max_execution_time=1 hard_timeout=1
  assert_exits 124 "$PID"
  assert_contains "$(<"$LOG")" 'Maximum execution time of 1+1 seconds exceeded'
  assert_equal "$(from_run '.["hashing==>password_hash"].ct') $(from_meta .fatal)" '1 true'
}
