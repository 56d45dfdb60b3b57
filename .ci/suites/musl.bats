#!/usr/bin/env bats
# Programs and PHP on musl. Debian's build of it is stripped and has no unwind tables, like Alpine's.
# shellcheck disable=SC2016 # jq's variables

export XHSTACK_TEST_PHP=8.2-musl
load ../../tests/cli/lib/common
load ../../tests/cli/lib/symbols
load ../../tests/cli/lib/proofs
load ../../tests/cli/lib/php

# Linked dynamically; statically; and statically with neither symbols nor tables, as BusyBox is.
setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  local compile=(musl-gcc -g -D_GNU_SOURCE "$SOURCES/musl.c")
  "${compile[@]}" -O2 -o dynamic
  "${compile[@]}" -O2 -static -o static
  "${compile[@]}" -Os -static -s -fno-asynchronous-unwind-tables -o bare
}

# all_wait COUNT: takes a dump, and succeeds if it has that many threads, all named and asleep.
all_wait() {
  dump "$PID" && jq -e --argjson count "$1" '.processes[0].threads
    | length == $count and all(.state == "S" and .wait.syscall)
      and (map(.name) | unique | length) == $count' dump.json >/dev/null
}

# of NAME FILTER: what a jq filter makes of the thread with that name in the last dump.
of() {
  jq -rc --arg name "$1" ".processes[0].threads[] | select(.name == \$name) | $2" dump.json
}

# Every stack in the last dump is whole, and has the return addresses that the program recorded.
assert_agrees_with_record() {
  assert_equal "$(jq -c '[.processes[0].threads[].truncated // empty]' dump.json)" '[]'
  jq -r '.processes[0].threads[] | "\(.tid) \(.frames[].address)"' dump.json >found
  assert_equal "$(awk 'NR == FNR { found[$0]; next } !($1 " " $3 in found)' found "$LOG")" ''
  assert_equal "$(wc -l <"$LOG")" 31
}

start_waits() {
  start "$BATS_FILE_TMPDIR/$1" waits
  eventually all_wait 14
  eventually awk 'END { exit NR < 31 }' "$LOG"
  eventually all_wait 14
}

take_core() {
  gdb -nx -batch -iex 'set debuginfod enabled off' -p "$PID" -ex 'gcore core' >gcore.log 2>&1
}

@test "threads that wait in musl have whole stacks, live and in a core file" {
  for program in dynamic bare; do
    start_waits "$program"
    assert_agrees_with_record
    take_core
    dump --core core
    assert_agrees_with_record
  done
}

@test "musl's exported functions are named, and a signal's frame is known" {
  start_waits dynamic
  local names='[.frames[].function // empty] | join(" ")'
  assert_matches "$(of in_fgets "$names")" 'fgets in_fgets run_job$'
  assert_matches "$(of in_qsort "$names")" '^pause compare_slowly qsort_r in_qsort run_job$'
  assert_matches "$(of in_handler "$names")" '^pause on_signal <signal handler called> raise in_handler run_job$'
  assert_matches "$(of dynamic "$names")" 'in_join waits run_scenario main _start$'
}

@test "an ordinary user gets the same stacks" {
  become_ordinary
  cp "$BATS_FILE_TMPDIR/dynamic" .
  start "${AS_USER[@]}" ./dynamic waits
  eventually awk 'END { exit NR < 31 }' "$LOG"
  eventually all_wait 14
  assert_agrees_with_record
}

@test "a failed assertion's stack is whole, though none of its functions returns" {
  gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex 'gcore core' \
    --args "$BATS_FILE_TMPDIR/dynamic" abort >gdb.log 2>&1
  dump --core core
  assert_equal "$(whole_chain)" '? raise abort __assert_fail fails run_scenario main ? _start'
  assert_equal "$(cut_reason)" ''
}

@test "at every instruction of a run, the stack is the calls under way, and nearly always whole" {
  local whole steps
  for program in dynamic bare; do
    run -0 "$BUILD/tests/proof/check-steps" "$BATS_FILE_TMPDIR/$program" work
    read -r whole _ _ _ steps _ <<<"${lines[-1]}"
    ((steps > 10000))
    assert_between "$whole" $((steps * 85 / 100)) "$steps"
  done
}

@test "samples of a thread that runs in musl reach the root" {
  start_ready "$BATS_FILE_TMPDIR/dynamic" busy
  xhstack record -p "$PID" --mode cpu -r 1000 -n 500 -o busy.folded
  local whole all
  read -r whole all < <(awk '/^_start;[^;]*;main;.*busy;work/ { whole += $NF } /;/ { all += $NF }
    END { print whole + 0, all + 0 }' busy.folded)
  assert_between "$whole" $((all * 9 / 10 + 1)) "$all"
  grep -q ';work;regexec' busy.folded
}

check_locks() {
  local name
  for name in recursive checking inheriting robust; do
    assert_matches "$name $(of "$name" '.wait | "\(.object) \(.holder)"')" "^$name mutex [^ ]+ $PID\$"
  done
  assert_equal "$(of join .wait.object)" "thread $(of plain .tid)"
  for name in plain abandoned written browsed in_semaphore in_condition; do
    assert_equal "$name $(of "$name" .wait.holder)" "$name null"
  done
}

@test "a mutex shows its holder where musl records one, and a join its thread" {
  for program in bare static dynamic; do
    start "$BATS_FILE_TMPDIR/$program" locks
    eventually all_wait 12
    check_locks
    [[ $program == bare ]] && continue
    assert_matches "$(of plain .wait.object)" '^mutex big_lock'
    assert_matches "$(of abandoned .wait.object)" '^mutex .*, left locked by a thread that is gone$'
    assert_matches "$(of written .wait.object)" '^rwlock written.*, held by a writer$'
    assert_matches "$(of browsed .wait.object)" '^rwlock browsed.*, held by readers$'
  done
}

@test "a deadlock on musl is found, live and in a core file" {
  has_deadlock() {
    xhstack dump "$@" | grep -i deadlock
  }
  start "$BATS_FILE_TMPDIR/dynamic" ring
  eventually has_deadlock "$PID"
  take_core
  has_deadlock --core core
}

musl_php() {
  "${WITH_PHP[@]}" php-config --php-binary
}

@test "proofs agree with the unwind tables of both PHPs" {
  assert_proofs_agree "$(command -v php)" 23
  assert_proofs_agree "$(musl_php)" 23
}

C='( \[[^]]*\])' # a C frame, in a pattern for `mixed_chain`

check_php_stack() {
  eventually waits_in "$PID" flock
  local whole="^\[_start\]$C* \[php_execute_script\]$C* main\(\) in_flock array_map Cache::lock flock$C* \[flock\]$"
  assert_matches "$(mixed_chain "$PID")" "$whole"
  take_core
  assert_matches "$(mixed_chain --core core)" "$whole"
}

@test "a musl PHP's frames stand among the C frames, live and in a core file" {
  start_php "$SCRIPTS/stacks.php" in_flock
  check_php_stack
}

# passes_phpt EXTENSION MODE...: the extension's tests, with ./php.
passes_phpt() {
  "${WITH_PHP[@]}" sh -c 'PATH=$PWD:$PATH exec "$@"' - "$ROOT/scripts/run-phpt" "$@" >tap
  grep -v '^ok [^#]*$' tap
  grep -q '^ok ' tap && ! grep -q '^not ok' tap
}

# Debian's musl-gcc links an unwinder that works only with glibc, so the JIT crashes as it starts,
# with no extension loaded. It unwinds only to describe its code to gdb, and can do without.
relink_opcache() {
  local objects
  mapfile -t objects < <(find "$("${WITH_PHP[@]}" php-config --prefix)/source/ext/opcache" -path '*/.libs/*.o')
  echo 'int _Unwind_Backtrace(void) { return 0; } long _Unwind_GetCFA(void) { return 0; }' >no_unwinder.c
  musl-gcc -shared -fPIC -o opcache.so no_unwinder.c "${objects[@]}"
}

@test "the extension builds and passes its tests on a musl PHP" {
  CC=musl-gcc "${WITH_PHP[@]}" "$ROOT/scripts/build-extension" "$PWD/xhprof.so"
  relink_opcache
  printf '%s\n' '#!/bin/sh' "exec '$(musl_php)' -d 'extension_dir=$PWD' \"\$@\"" >php
  chmod +x php
  passes_phpt xhprof.so plain jit
}

@test "a static PHP is read by its symbol table, and the extension works when compiled in" {
  "$ROOT/scripts/build-static-php" php
  assert_contains "$(readelf --dynamic php)" 'no dynamic section'
  start_ready ./php -n "$SCRIPTS/stacks.php" in_flock
  check_php_stack
  passes_phpt built-in
}
