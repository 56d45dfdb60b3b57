#!/usr/bin/env bats
# Dumps of core files, also of damaged ones and of those whose programs have changed.

load lib/common
load lib/symbols

# Leaves the core of $PID in the file "core".
gcore_now() {
  gdb -nx -batch -iex 'set debuginfod enabled off' -p "$PID" -ex 'gcore core' >gcore.log 2>&1
  kill -KILL "$PID"
}

gcore_of() {
  park "$@"
  gcore_now
}

allow_kernel_cores() {
  [[ $(</proc/sys/kernel/core_pattern) =~ ^core[^/]*$ ]] ||
    skip "kernel.core_pattern sends core files elsewhere"
  ulimit -c unlimited || skip "core files are forbidden"
}

# kill_for_core SIGNAL THREAD: leaves the core of $PID in the file "core".
kill_for_core() {
  kill "-$1" "$2"
  assert_exits 134 "$PID" # SIGABRT
  [[ -e core ]] || mv core?* core
}

# kernel_core_of PROGRAM: runs its scenario "abort", and leaves the core in the file "core".
kernel_core_of() {
  allow_kernel_cores
  park "$1" abort
  eventually other_threads_are_blocked "$PID"
  kill_for_core USR1 "$PID"
}

@test "a core file from gcore gives the stacks that gdb gives" {
  park "$TARGETS/awkward" deadlock
  eventually is_deadlocked "$PID"
  gcore_now
  dump --core core
  assert_equal "$(<errors)" ""
  assert_equal "$(jq '.processes[0].pid' dump.json)" "$PID"
  assert_equal "$(chain 0)" "main_parked main _start"
  assert_equal "$(chain 1)" "lock_both lock_a_then_b"
  assert_gdb_agrees "$TARGETS/awkward" core
}

@test "a core file from the kernel gives every stack, and names the signal" {
  kernel_core_of "$TARGETS/frames"
  dump --core core
  assert_equal "$(<errors)" ""
  assert_matches "$(whole_chain 0)" ' raise abort aborts run_scenario main .* _start$'
  assert_equal "$(chain 1)" "parked bystander"
  assert_gdb_agrees "$TARGETS/frames" core
  run -0 xhstack dump --core core
  assert_contains "$output" "signal 6"
  assert_lacks "$output" "waits in tgkill"
}

@test "a core file's crashing thread comes first, with the signal's code and the faulting address" {
  allow_kernel_cores
  start "$TARGETS/wait/waits" crash
  assert_exits 139 "$PID" # SIGSEGV
  [[ -e core ]] || mv core?* core
  dump --core core
  assert_equal "$(jq -c '.processes[0] | [.signal_code, .fault_address, .threads[0].tid == .signalled_tid,
    .pid == .signalled_tid, [.threads[].crashed]]' dump.json)" '["SEGV_MAPERR","0x18",true,false,[true,null]]'
  xhstack dump --core core --unique >text
  assert_matches "$(<text)" $'SEGV_MAPERR at address 0x18\n\nThread [0-9]+ \\(crashed\\)'
  assert_equal "$(xhstack report text --format json | jq .totals.samples.value)" 2
}

# gdb can't attach to an exited main thread, and hangs on one in vfork. It can read their cores.
@test "the live stacks of a target that gdb can't attach to match what gdb reads in its core file" {
  allow_kernel_cores
  for scenario in zombie-leader vfork; do
    start_ready "$TARGETS/awkward" "$scenario"
    eventually other_threads_are_blocked "$PID"
    eventually grep -q '^State:.[ZD]' "/proc/$PID/status"
    dump "$PID"
    kill_for_core ABRT "$(jq '.processes[0].threads[1].tid' dump.json)"
    assert_gdb_agrees "$TARGETS/awkward" core
    rm core
  done
}

@test "a frame in the vDSO is named from the copy in the core file" {
  start_ready "$TARGETS/awkward" vdso
  gdb -nx -batch -p "$PID" -ex 'break *__vdso_clock_gettime' -ex continue -ex 'gcore core' >gcore.log 2>&1
  dump --core core
  assert_equal "$(whole_chain | cut -d ' ' -f 1-4)" "clock_gettime clock_gettime vdso_spin main"
  assert_equal "$(jq -r '.processes[0].threads[0].frames[0].module' dump.json)" "[vdso]"
}

@test "core files of non-PIE, static and lld-linked programs give whole stacks" {
  for flags in -no-pie -static -fuse-ld=lld; do
    build_frames "program$flags" gcc "$flags"
    gcore_of "./program$flags" nested
    dump --core core
    assert_matches "$(whole_chain)" '^pause parked on_second .* on_first .* nested run_scenario main .* _start$'
  done
}

@test "if a core file's executable has moved, dump asks for it, and --exe supplies it" {
  cp "$TARGETS/frames" program
  gcore_of ./program alloca
  mv program moved
  run -1 dump --core core
  assert_contains "$(<errors)" "/program is missing or unreadable"
  assert_contains "$(<errors)" "--exe"
  assert_matches "$(whole_chain)" '^pause \?$'
  dump --core core --exe moved
  assert_equal "$(chain)" "parked with_alloca with_alloca alloca_twice main _start"
}

@test "a core file's frames are not named from the wrong executable" {
  gcore_of "$TARGETS/frames" alloca
  for wrong in "$TARGETS/awkward" /etc/passwd; do
    run -1 dump --core core --exe "$wrong"
    assert_contains "$(<errors)" "$wrong is not the executable that the core came from"
    assert_matches "$(whole_chain)" '^pause \?$'
    [[ $(cut_reason) ]]
  done
  run -1 xhstack dump --core core --exe nowhere
  assert_contains "$output" "nowhere: No such file"
}

@test "a core file's frames are not named from a library that was upgraded after the crash" {
  cp "$TARGETS/libred.so" .
  gcore_of "$TARGETS/plugins" load "$PWD/libred.so" red
  cp --remove-destination "$TARGETS/libtan.so" libred.so
  run -1 dump --core core
  assert_contains "$(<errors)" "libred.so is not the version that the core came from"
  assert_matches "$(chain)" '^until_told \?'
  assert_lacks "$(chain)" tan_
}

@test "when --exe lies under another root folder, a core file's libraries are found there too" {
  mkdir app
  cp "$TARGETS"/{plugins,libown.so,libred.so} app
  gcore_of env LD_LIBRARY_PATH="$PWD/app" app/plugins load "$PWD/app/libred.so" red
  here=$(pwd -P)
  mkdir -p "root$here"
  mv app "root$here"
  dump --core core --exe "root$here/app/plugins"
  assert_equal "$(chain)" "until_told red_hidden red_exported run_plugin main _start"
}

@test "a cut-off core gives the stacks that it still has" {
  kernel_core_of "$TARGETS/frames"
  # The main thread's stack is near the file's end, before only the vDSO and the like.
  truncate -s -100000 core
  run -1 dump --core core
  assert_matches "$(<errors)" 'core: cut off at byte [0-9]+ of [0-9]+'
  assert_equal "$(cut_reason 0)" "stack memory is unreadable"
  assert_equal "$(chain 1)" "parked bystander"
}

@test "a core file that is cut off is reported as such, wherever the cut is" {
  gcore_of "$TARGETS/frames" alloca
  for size in 10 64 100 1000 5000 100000; do
    head -c "$size" core >short
    run -1 xhstack dump --core short
    assert_contains "$output" "short: cut off at byte $size"
  done
}

@test "--core with something that isn't a core file says what is wrong with it" {
  touch empty
  echo text >text
  gzip <text >packed
  mkfifo pipe
  for case in 'empty:it is empty' 'text:not a core file' 'packed:it is compressed' \
    'pipe:not a regular file' 'nowhere:No such file' '.:Is a directory' "$TARGETS/frames:--exe"; do
    run -1 xhstack dump --core "${case%%:*}"
    assert_contains "$output" "${case%%:*}: "
    assert_contains "$output" "${case#*:}"
  done
}

@test "a core file from another CPU is refused, with that CPU's name" {
  gcore_of "$TARGETS/frames" alloca
  printf '\363' | dd of=core bs=1 seek=18 conv=notrunc status=none
  run -1 xhstack dump --core core
  assert_contains "$output" "RISC-V"
}

@test "a debug file is refused as a core file's executable" {
  gcore_of "$TARGETS/frames" alloca
  objcopy --only-keep-debug "$TARGETS/frames" frames.debug
  run -1 xhstack dump --core core --exe frames.debug
  assert_contains "$output" "frames.debug is a debug file"
}
