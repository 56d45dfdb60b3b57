#!/usr/bin/env bats
# The threads of Java, and of Go with the oldest and the newest format of its table.

load ../../tests/cli/lib/common
load ../../tests/cli/lib/symbols
load ../../tests/cli/lib/runtimes

setup_file() {
  javac -d "$BATS_FILE_TMPDIR" "$RUNTIMES/Chains.java"
}

check_go() {
  build_go "$1" "$PWD/stripped" 0 -ldflags='-s -w'
  assert_go_agrees_with_its_runtime ./stripped
  assert_go_crosses_stacks ./stripped cpu
  assert_go_crosses_stacks ./stripped wall
  build_go "$1" "$PWD/with-c" 1
  assert_go_crosses_c ./with-c
}

@test "Go 1.16's stacks are whole and named" {
  check_go 1.16
}

@test "Go 1.26's stacks are whole and named" {
  check_go 1.26
}

@test "Go's table is found in position-independent programs, from either linker" {
  for version in 1.26 system; do
    for cgo in 0 1; do
      build_go $version "$PWD/pie-$version-$cgo" $cgo -buildmode=pie -ldflags='-s -w'
      assert_go_agrees_with_its_runtime "./pie-$version-$cgo"
    done
  done
}

# start_java [OPTION...] Chains [ARGUMENT]. Compiling in the foreground makes all code exist by "ready".
start_java() {
  start_ready java -cp "$BATS_FILE_TMPDIR" -Xbatch -XX:CompileCommand=quiet \
    '-XX:CompileCommand=dontinline,Chains*::*' "$@"
}

write_map() {
  jcmd "$PID" Compiler.perfmap
}

# Shortens "int Chains$A.take(int)" to "<A.take>".
own_methods() {
  sed -E 's/(void|int) Chains[.$]([A-Za-z.]+)\([^)]*\)/<\2>/g'
}

# The first thread only starts the one that runs main.
main_thread() {
  jq 'first(.processes[0].threads | to_entries[] | select(any(.value.frames[]; .function // "" | test("JVM_Sleep")))).key' dump.json
}

is_sleeping() {
  dump "$PID" && [[ $(main_thread) ]]
}

@test "Java's compiled frames are those that it gives itself, and every thread is whole" {
  start_java -XX:+PreserveFramePointer -Xcomp '-XX:CompileCommand=compileonly,Chains*::*' Chains park
  write_map
  eventually is_sleeping
  assert_equal "$(whole_chain "$(main_thread)" | own_methods | grep -oE '<[a-z]+>' | tr -d '<>' | xargs)" \
    "$(sed -n 's/^frame Chains\.//p' "$LOG" | xargs)"
  assert_equal "$(jq -c '[.processes[0].threads[] | .truncated // empty]' dump.json)" '[]'
}

@test "Java's interpreter has a frame for each method, even without PreserveFramePointer" {
  start_java -Xint Chains park
  write_map
  eventually is_sleeping
  assert_equal "$(cut_reason "$(main_thread)")" ""
  # Thread.sleep takes one frame or more, by the version.
  frames=$(whole_chain "$(main_thread)" | grep -o Interpreter | wc -l)
  assert_between $((frames - $(grep -c ^frame "$LOG"))) 1 3
}

# Its endless loop would be compiled after "ready", and perhaps after the map is written.
INTERPRET_MAIN=-XX:CompileCommand=exclude,Chains::main

JAVA_CHAIN='^(clone3?|__clone3?);.*JavaCalls::call_helper;(StubRoutines[^;]*|call_stub);Interpreter;<outer>;<inner>'
JAVA_CHAIN+='(;<[AC]\.take>|;<B\.take>(;<leaf>)?)?(;[^<;][^;]*)* [0-9]+$' # any stub may end it

@test "Java's stacks are whole and skip no frame, also in prologues and dispatch stubs" {
  start_java -XX:+PreserveFramePointer "$INTERPRET_MAIN" Chains
  write_map
  for mode in cpu wall; do
    sample_until 'Chains.inner' $mode
    own_methods <chains.folded | sed 's/^\[truncated: [^]]*\]/[truncated]/' >chains
    assert_chains '<(inner|leaf|.\.take)>|table chunks' "$JAVA_CHAIN"
  done
}

@test "without PreserveFramePointer, Java's stacks are cut rather than wrong, and a warning says why" {
  start_java "$INTERPRET_MAIN" Chains
  write_map
  record_chains cpu
  own_methods <chains.folded >chains
  assert_equal "$(grep -E '<(inner|leaf|.\.take)>' chains | grep -v '^\[truncated' | grep -vE "$JAVA_CHAIN")" ""
  assert_equal "$(grep -c "start process $PID with 'java -XX:+PreserveFramePointer'" errors)" 1
}

@test "Java without a perf map has its JIT code called that, and a warning says how to get names" {
  start_java -XX:+PreserveFramePointer Chains park
  eventually is_sleeping
  assert_equal "$(cut_reason "$(main_thread)")" ""
  assert_contains "$(xhstack dump "$PID" 2>errors)" "[JIT code]"
  assert_equal "$(grep -c "run 'jcmd $PID Compiler.perfmap'" errors)" 1
}
