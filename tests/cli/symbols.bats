#!/usr/bin/env bats
# Names, files and lines come from the right file, wherever it is, or not at all.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own

load lib/common
load lib/symbols

INLINED="parked inner outer with_inlines main _start"
STRIPPED="? ? ? ?"

# split_off PROGRAM DEBUG_FILE: a stripped copy of the frames target.
split_off() {
  mkdir -p "$(dirname "$2")"
  objcopy --only-keep-debug "$TARGETS/frames" "$2"
  strip -o "$1" "$TARGETS/frames"
}

# For $PID, in the scenario "inlined".
assert_inlined_chain() {
  dump "$PID"
  assert_equal "$(chain)" "$INLINED"
  assert_equal "$(place inner)" "$(line_with 'the line in inner' frames.c)"
  assert_equal "$(place outer)" "$(line_with 'the line in outer' frames.c)"
  assert_equal "$(place with_inlines)" "$(line_with 'the line in with_inlines' frames.c)"
}

# make_root FOLDER PROGRAM: a root that holds the program, as /bin/program, and its libraries.
make_root() {
  install -D "$2" "$1/bin/program"
  ldd "$2" | grep -o '/[^ ]*' | xargs cp --parents -L -t "$1"
}

has_slept() {
  (($(sleeps) > $1))
}

sleeps() {
  awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$PID/status"
}

# The recorder, $PID, sleeps between its rounds.
let_rounds_pass() {
  eventually has_slept $(($(sleeps) + 50))
}

@test "inlined functions are shown, each with its line" {
  park "$TARGETS/frames" inlined
  assert_inlined_chain
}

@test "lines are read from clang's DWARF 5 without an index, from DWARF 4 and from compressed sections" {
  for compiler in 'clang -gdwarf-5 -fuse-ld=lld' 'gcc -gdwarf-4 -gz=zlib-gnu' 'gcc -gz -flto'; do
    read -ra words <<<"$compiler"
    build_frames program "${words[@]}"
    park ./program inlined
    assert_inlined_chain
    rm program
  done
}

@test "split DWARF gives lines" {
  build_frames program gcc -gsplit-dwarf
  park ./program inlined
  assert_whole_chain "parked with_inlines main _start"
  assert_matches "$(place parked)" '^frames\.c:[0-9]+$'
}

@test "a function's cold part has the function's name" {
  nm "$TARGETS/frames" | grep -q 'with_cold_part\.cold'
  park "$TARGETS/frames" cold
  assert_whole_chain "parked with_cold_part main _start"
}

@test "code past a symbol's end is named by its module and its own start" {
  park "$TARGETS/frames" unnamed
  assert_whole_chain "parked ? unnamed main _start"
  symbol=$(nm "$TARGETS/frames" | awk '$3 == "ends_early" { print $1 }')
  run -0 xhstack record -p "$PID" -n 1
  assert_contains "$output" "$(printf 'frames+0x%x' $((16#$symbol + 1)))"
}

@test "a symbol without a size names all the code that its unwind table covers" {
  park "$TARGETS/frames" unsized
  assert_whole_chain "parked without_size unsized main _start"
}

@test "the samples of a stripped function merge under one name, in a static program too" {
  for flags in -pie -static; do
    gcc -O2 -D_GNU_SOURCE "$flags" -o full "$SOURCES/steps.c"
    strip -o "stripped$flags" full
    start_ready "./stripped$flags"
    xhstack record -p "$PID" -r 2000 -n 300 -o steps.folded
    kill "$PID"
    steps=$(printf 'stripped%s+0x%x' "$flags" "0x$(nm full | awk '$3 == "steps" { print $1 }')")
    grep -qF ";$steps;" steps.folded
    assert_equal "$(grep -F ';' steps.folded | grep -vF ";$steps")" ""
  done
}

@test "a function with aliases is named by the exported one with the fewest underscores" {
  park "$TARGETS/awkward" deadlock
  eventually is_deadlocked "$PID"
  dump "$PID"
  assert_matches "$(whole_chain 0)" '^pause main_parked main .*__libc_start_main _start$'
  assert_matches "$(whole_chain 1)" ' pthread_mutex_lock lock_both lock_a_then_b start_thread (__)?clone3?$'
}

@test "C++ and Rust names are demangled, inlined ones with their scopes" {
  for compiler in g++ clang++; do
    "$compiler" -O2 -g -o "names-$compiler" "$SOURCES/names.cc"
    park "./names-$compiler"
    gate='store::Gate<std::pair<int, long> >'
    assert_whole_chain "shop::cart::{{closure}} shop::cart::checkout $gate::pass $gate::wait \
store::(anonymous namespace)::log_line store::Worker::operator() main _start"
  done
}

@test "a debuglink is followed beside the program and in .debug" {
  for place in . .debug; do
    split_off program "$place/program.debug"
    objcopy --add-gnu-debuglink="$place/program.debug" program
    park ./program inlined
    assert_inlined_chain
    rm program "$place/program.debug"
  done
}

@test "a debuglink to another build's debug file is ignored" {
  split_off program program.debug
  objcopy --add-gnu-debuglink=program.debug program
  objcopy --only-keep-debug "$TARGETS/awkward" program.debug
  park ./program inlined
  assert_whole_chain "$STRIPPED"
}

@test "without a build id, a debug file is used only if it matches the debuglink's checksum" {
  build_frames program gcc -Wl,--build-id=none
  objcopy --only-keep-debug program program.debug
  objcopy --strip-all --add-gnu-debuglink=program.debug program
  park ./program inlined
  assert_inlined_chain
  echo >>program.debug
  assert_whole_chain "$STRIPPED"
}

@test "a FIFO in a debug file's place doesn't make a dump hang" {
  split_off program program.debug
  objcopy --add-gnu-debuglink=program.debug program
  rm program.debug
  mkfifo program.debug
  park ./program inlined
  AS_USER=(timeout 60)
  assert_whole_chain "$STRIPPED"
}

@test "a stripped program's functions are named from its MiniDebugInfo" {
  split_off program mini
  strip --strip-debug mini
  xz mini
  objcopy --add-section .gnu_debugdata=mini.xz program
  park ./program inlined
  assert_whole_chain "parked with_inlines main _start"
}

@test "debug information that dwz moved to a shared file is found, and not guessed if that file is gone" {
  cp "$TARGETS/frames" program
  cp "$TARGETS/frames-no-pie" other
  dwz -m shared.debug -M shared.debug program other
  park ./program inlined
  assert_inlined_chain
  rm shared.debug
  mkfifo shared.debug
  AS_USER=(timeout 60)
  dump "$PID"
  assert_matches "$(chain)" '^parked (inner )?(outer )?with_inlines main _start$'
}

@test "debuginfod is asked only when it is set up" {
  split_off program "server/buildid/$(build_id "$TARGETS/frames")/debuginfo"
  park ./program inlined
  export DEBUGINFOD_CACHE_PATH=$PWD/cache
  assert_whole_chain "$STRIPPED"
  [[ ! -e cache ]]
  DEBUGINFOD_URLS=file://$PWD/server assert_inlined_chain
}

@test "a debuginfod server that fails gets one warning, and the dump goes on" {
  # It holds its port, but doesn't listen.
  # shellcheck disable=SC2016 # PHP's variables
  start_ready php -n -r '$s = stream_socket_server("tcp://127.0.0.1:0", flags: STREAM_SERVER_BIND);
    echo "ready ", stream_socket_get_name($s, false), "\n"; sleep(120);'
  read -r _ address <"$LOG"
  strip -o program "$TARGETS/frames"
  park ./program inlined
  export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
  DEBUGINFOD_URLS=http://$address assert_whole_chain "$STRIPPED"
  assert_equal "$(grep -c 'debuginfod failed for .*going on without it' errors)" 1
}

@test "generated code takes its latest name from the perf map" {
  park "$TARGETS/frames" jit
  kill -USR1 "$PID"
  eventually grep -q optimized "/tmp/perf-$PID.map"
  eventually is_blocked "$PID"
  assert_whole_chain "parked JS:*optimized app.js:7 run_generated jit main _start"
  rm "/tmp/perf-$PID.map"
  dump "$PID"
  assert_matches "$(chain)" '^parked \?'
}

@test "a perf map that another user planted is ignored" {
  needs_root "to give a file away"
  park "$TARGETS/frames" jit
  chown 65534 "/tmp/perf-$PID.map"
  dump "$PID"
  assert_matches "$(chain)" '^parked \?'
}

@test "a perf map that an earlier process left is ignored" {
  park "$TARGETS/frames" jit
  touch -d '-1 hour' "/tmp/perf-$PID.map"
  dump "$PID"
  assert_matches "$(chain)" '^parked \?'
}

@test "a program that was deleted or replaced keeps its names, also for an ordinary user" {
  become_ordinary frames
  park "${AS_USER[@]}" ./frames inlined
  rm frames
  assert_inlined_chain
  cp "$TARGETS/awkward" frames
  assert_inlined_chain
}

@test "as root, a library that was replaced on disk keeps its names" {
  needs_root "to open /proc/PID/map_files"
  cp "$TARGETS/libred.so" .
  park "$TARGETS/plugins" load "$PWD/libred.so" red
  cp --remove-destination "$TARGETS/libtan.so" libred.so
  assert_whole_chain "until_told red_hidden red_exported run_plugin main _start"
}

@test "an ordinary user gets a replaced library's tables and exports from memory" {
  become_ordinary plugins libown.so libred.so
  park "${AS_USER[@]}" env LD_LIBRARY_PATH="$PWD" ./plugins load "$PWD/libred.so" red
  cp --remove-destination "$TARGETS/libtan.so" libred.so
  assert_whole_chain "until_told ? red_exported run_plugin main _start"
  assert_contains "$(<errors)" "libred.so: deleted or replaced since it was loaded"
}

@test "libraries that come and go during a recording keep their own names" {
  park "$TARGETS/plugins" load "$TARGETS/libred.so" red "$TARGETS/libtan.so" tan
  target=$PID target_log=$LOG
  start xhstack record -p "$target" -r 500 -o plugins.folded
  eventually grep -q libred.so "/proc/$PID/maps"
  let_rounds_pass
  kill -USR1 "$target"
  eventually awk 'END { exit NR < 2 }' "$target_log"
  eventually is_blocked "$target"
  let_rounds_pass
  kill -INT "$PID"
  wait "$PID"
  grep -q 'run_plugin;red_exported;red_hidden;until_told' plugins.folded
  grep -q 'run_plugin;tan_exported;tan_hidden;until_told' plugins.folded
  run -1 grep 'red_.*tan_\|tan_.*red_' plugins.folded
}

@test "a program in a chroot gets its debug file by build id, from under its own root" {
  needs_root "to chroot"
  id=$(build_id "$TARGETS/frames")
  split_off program root/srv/program.debug
  make_root root program
  mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
  ln -s /srv/program.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
  park chroot root /bin/program inlined
  assert_inlined_chain
}

@test "a program in a container on overlayfs gets its names, also from the container's perf map" {
  needs_root "to make namespaces"
  make_root lower "$TARGETS/frames"
  mkdir -p lower/{tmp,old} empty root
  start_ready unshare --mount --pid --kill-child sh -c '
    mount -t overlay -o lowerdir=lower:empty overlay root && mount -t tmpfs tmp root/tmp &&
    cd root && pivot_root . old && exec /bin/program jit'
  PID=$(tr -d ' ' <"/proc/$PID/task/$PID/children")
  eventually is_blocked "$PID"
  assert_whole_chain "parked JS:~handler app.js:7 run_generated jit main _start"
  # A container's usual capabilities don't open map_files.
  AS_USER=(setpriv --bounding-set '-sys_admin,-checkpoint_restore')
  assert_whole_chain "parked JS:~handler app.js:7 run_generated jit main _start"
  assert_equal "$(<errors)" ""
}

@test "a 32-bit process is refused, with its architecture's name" {
  gcc -m32 -nostdlib -static -o program "$SOURCES/i386.S"
  start_ready ./program
  run -1 xhstack "$PID"
  assert_contains "$output" "32-bit x86 (i386)"
}

@test "lines never come from code that the linker dropped" {
  {
    echo '#include <stdio.h>'
    echo '#include <unistd.h>'
    echo 'volatile int v;'
    echo 'void parked(void) { puts("ready"); fflush(stdout); pause(); v++; }'
    echo 'int main(void) { parked(); v++; }'
    echo '__attribute__((section(".text.unused"))) void unused(void) {'
    seq 1500 | sed 's/.*/v = &;/'
    echo '}'
  } >program.c
  for compiler in 'gcc -fuse-ld=bfd' 'gcc -gdwarf-4 -fuse-ld=gold' 'gcc -fuse-ld=lld' \
    'clang -gdwarf-4 -fuse-ld=bfd' 'clang -fuse-ld=lld' \
    'clang -fuse-ld=lld -Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff'; do
    read -ra words <<<"$compiler"
    "${words[@]}" -g -ffunction-sections -Wl,--gc-sections -o program program.c
    park ./program
    assert_whole_chain "parked main _start"
    assert_equal "$(place parked) $(place main) $(place _start)" "program.c:4 program.c:5 "
    rm program
  done
}

@test "inlined lambdas have a name each, even on one line" {
  cat >lambdas.cc <<'END'
#include <cstdio>
#include <unistd.h>
int main() {
auto a = [] { puts("ready"); fflush(stdout); pause(); }; auto b = [&] { a(); puts(""); };
b(); }
END
  g++ -O2 -g -o gcc lambdas.cc
  park ./gcc
  assert_whole_chain "main::{lambda@4:11}::operator() main::{lambda@4:69}::operator() main _start"
  clang++ -O2 -g -o clang lambdas.cc
  park ./clang
  dump "$PID"
  assert_matches "$(chain)" '^main::._0::operator\(\) main::._1::operator\(\) main _start$'
}

@test "a C++ name of thousands of characters is demangled" {
  local name
  name=$(printf 'long%.0s' {1..1000})
  cat >long.cc <<END
#include <cstdio>
#include <unistd.h>
struct $name {};
template <class T> void parked() { puts("ready"); fflush(stdout); pause(); }
int main() { parked<$name>(); }
END
  g++ -o long long.cc
  park ./long
  assert_whole_chain "parked<$name> main _start"
}
