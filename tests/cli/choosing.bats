#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
# The ways to say which processes, and for how long.

load lib/common
load lib/stacks
load lib/reports

runs() {
  [[ $(readlink "/proc/$1/exe") == "$PWD/$2" ]] && asleep "$1"
}

# start_named NAME: starts a copy of sleep that has this name.
start_named() {
  [[ -e $1 ]] || cp "$(command -v sleep)" "$1"
  start "./$1" 600
  eventually runs "$PID" "$1"
}

# Starts $ONE and $TWO, both called $NAME, and $OTHER, whose name starts alike.
start_three() {
  NAME=x$$-$RANDOM-with-a-long-name
  start_named "$NAME" && ONE=$PID
  start_named "$NAME" && TWO=$PID
  start_named "$NAME-too" && OTHER=$PID
}

# assert_chooses_two ARGUMENT...: dump, record and top all look at $ONE and $TWO, and no other.
assert_chooses_two() {
  assert_equal "$(json '[.processes[].pid] | sort' dump "$@")" "$(jq -nc "[$ONE, $TWO] | sort")"
  assert_contains "$(xhstack record "$@" -n 3)" '3 rounds, 6 stacks'
  run -0 xhstack top "$@" -d 100ms --interval 50ms
  assert_contains "$output" "$ONE"
  assert_contains "$output" "$TWO"
  assert_lacks "$output" " $OTHER "
}

@test "dump, record and top take process ids in the same ways" {
  start_three
  assert_chooses_two "$ONE" "$TWO"
  assert_chooses_two -p "$ONE" "$TWO"
  assert_chooses_two -p "$ONE $TWO"
  assert_chooses_two -p "$ONE,$TWO" -p "$ONE"
}

@test "--process takes every process of exactly that name or path" {
  start_three
  assert_chooses_two --process "$NAME"
  assert_chooses_two --process "$PWD/$NAME" "$ONE"
  fails 1 "no process is named '$NAME-not'" dump --process "$NAME-not"
  fails 1 "did you mean '${NAME:0:15}'" record --process "${NAME:0:14}"
  fails 2 '--process needs a value' top --process ''
}

@test "--process finds a server by the title that it gave itself, and a script by its name" {
  local name=x$$-$RANDOM-with-a-long-name
  start bash -c "exec -a '$name: pool www' sleep 600"
  eventually grep -qx sleep "/proc/$PID/comm"
  assert_equal "$(json '[.processes[].pid]' dump --process "$name")" "[$PID]"

  mkfifo never
  printf '#!/bin/sh\necho ready\nread -r _ <never\n' >"$name.sh"
  chmod +x "$name.sh"
  start_ready "./$name.sh"
  assert_equal "$(json '[.processes[].pid]' dump --process "$name.sh")" "[$PID]"
}

@test "--cgroup takes the processes in a cgroup and below it, less those that have ended" {
  start_three
  mkdir -p service/workers empty
  printf '%s\n' "$ONE" 0 2147483647 >service/cgroup.procs
  echo "$TWO" >service/workers/cgroup.procs
  assert_chooses_two --cgroup "$PWD/service"
  fails 1 'is not a cgroup' dump --cgroup "$PWD/empty"
  touch empty/cgroup.procs
  fails 1 'holds no process' record --cgroup "$PWD/empty"
}

@test "record -d takes a time with a unit" {
  start_named "x$$"
  assert_matches "$(xhstack record "$PID" -d 200ms)" ' in [0-9]\.[0-9]+ s '
  assert_contains "$(xhstack record "$PID" -d 5m -n 2)" '2 rounds'
  fails 2 '--duration takes a time' record "$PID" -d 5parsecs
}

@test "at a terminal, record refuses a command without --, and shows both meanings" {
  run -2 on_terminal "xhstack record -d 1 touch 'a file'"
  assert_contains "$output" 'xhstack record -d 1 --process touch'
  assert_contains "$output" "xhstack record -d 1 -- touch 'a file'"
  [[ ! -e 'a file' ]]
  run -0 on_terminal "xhstack record -d 1 -- touch 'a file'"
  [[ -e 'a file' ]]
}

@test "in a script, record runs a command without --, and warns" {
  run --separate-stderr -0 xhstack record touch made </dev/null
  assert_contains "$stderr" "starting 'touch' as a command; put -- before it"
  [[ -e made ]]
  run -0 xhstack record -- touch made </dev/null
  assert_lacks "$output" 'put -- before it'
}

@test "a core file alone is dumped, and a profile alone points to report" {
  start_named "x$$"
  gcore -o core "$PID" >/dev/null 2>&1
  run -0 xhstack "core.$PID"
  assert_contains "$output" nanosleep
  assert_equal "$output" "$(xhstack dump --core "core.$PID" 2>&1)"
  mv "core.$PID" 1.crash
  assert_equal "$(json '[.processes[].pid]' 1.crash)" "[$PID]"
  echo 'main 1' >saved.folded
  fails 2 "run 'xhstack report saved.folded'" saved.folded
  fails 1 'No such file' ./core.gone
}
