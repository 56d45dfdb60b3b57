# What a recording keeps of places: namesakes, lines, states and processes, and naming it later.
# shellcheck disable=SC2016,SC2028,SC2154 # what is in quotes is PHP's and jq's; bats sets stderr

load lib/common

json() {
  jq_of -c "$1" xhstack "${@:2}" --format json
}

# record_parked FILE COMMAND...: takes five rounds once the command has said "ready" and blocked.
record_parked() {
  start_ready "${@:2}"
  eventually is_parked
  xhstack record -p "$PID" -n 5 "${FRAMES[@]}" -o "$1" 2>record.log
  kill "$PID"
}

is_parked() {
  grep -qE '^(34|35|230) ' "/proc/$PID/syscall" # pause, nanosleep, clock_nanosleep
}

# Two static functions called `step`, one calling the other, and at last an inlined one.
write_c() {
  mkdir -p "$1"
  cat >"$1/outer.c" <<'END'
void inner(void);
static __attribute__((noinline)) void step(void)
{
    inner();
    __asm__ volatile("");
}
int main(void) { step(); return 0; }
END
  cat >"$1/inner.c" <<'END'
#include <stdio.h>
#include <unistd.h>
static inline __attribute__((always_inline)) void park(void)
{
    pause();
}
static __attribute__((noinline)) void step(void)
{
    puts("ready");
    fflush(stdout);
    park();
    __asm__ volatile("");
}
void inner(void) { step(); __asm__ volatile(""); }
END
}

build_c() {
  (cd "$1" && cc -O2 -g -Wl,--build-id "${@:2}" -o app outer.c inner.c)
}

# Leaves a recording of a stripped program in stripped.pb.gz, and its debug file in debug/.
record_stripped() {
  write_c src
  build_c src "$@"
  mkdir -p debug/deep host
  objcopy --only-keep-debug src/app debug/deep/any-name
  strip -o host/app src/app
  record_parked stripped.pb.gz host/app
  rm -r host
}

# Two closures in one file, and one in another, each calling the next.
write_php() {
  mkdir -p "$1"
  printf '<?php %b$last = function () {\n echo "ready\\n";\n sleep(100);\n};\n%s\n' "${2-}" \
    'return function () use ($last) { $last(); };' >"$1/lib.php"
  echo '<?php $next = require __DIR__ . "/lib.php"; (function () use ($next) { $next(); })();' \
    >"$1/main.php"
}

# From PHP 8.4 on, a closure's name holds its place.
CLOSURE_AS_ONE='sub("^[{]closure:.*"; "{closure}")'

# places NAME ARGUMENT...: "file:line=inclusive" for each function of that name.
places() {
  jq_of -r "[.functions[] | select(.name | $CLOSURE_AS_ONE == \"$1\")
    | \"\(.file // \"\" | sub(\".*/\"; \"\")):\(.line // 0)=\(.samples.inclusive)\"] | sort | join(\" \")" \
    xhstack report "${@:2}" --format json
}

# lines NAME ARGUMENT...: "file:line" for each line of the functions of that name.
lines() {
  jq_of -r "[.lines[] | select(.function | $CLOSURE_AS_ONE == \"$1\") | \"\(.file | sub(\".*/\"; \"\")):\(.line)\"]
    | sort | join(\" \")" xhstack report --lines -n all "${@:2}" --format json
}

assert_no_change() {
  assert_equal "$(json '[.functions[].name]' diff "$@")" '[]'
}

@test "time in a closure goes to that closure's file" {
  echo '<?php return function () { echo "ready\n"; sleep(100); };' | tee innocent.php >guilty.php
  echo '<?php pcntl_signal(SIGUSR1, fn () => 0);
    (require "innocent.php")(); (require "guilty.php")();' >main.php
  start_ready php main.php
  eventually is_parked
  xhstack record -p "$PID" --frames php -n 1 -o innocent.pb.gz
  kill -USR1 "$PID"
  eventually awk 'END { exit NR < 2 }' "$LOG"
  xhstack record -p "$PID" --frames php -n 9 -o guilty.pb.gz
  assert_equal "$(places '{closure}' innocent.pb.gz guilty.pb.gz)" 'guilty.php:1=9 innocent.php:1=1'
}

@test "closures in one file are apart, and folded stacks still go by name" {
  write_php app
  FRAMES=(--frames php)
  record_parked app.pb.gz php -n app/main.php
  assert_equal "$(places '{closure}' app.pb.gz)" 'lib.php:1=5 lib.php:5=5 main.php:1=5'
  assert_equal "$(lines '{closure}' app.pb.gz)" 'lib.php:3 lib.php:5 main.php:1'
  assert_matches "$(xhstack convert app.pb.gz --to folded -o -)" '(\{closure[^;]*\};){3}sleep 5'
  for format in svg dot json callgrind; do
    assert_matches "$(xhstack convert app.pb.gz --to $format -o -)" '\{closure(\} \(|:[^}]*/)lib.php:5'
  done
}

@test "PHP's usleep calls libc's, not itself" {
  record_parked both.pb.gz php -n -r 'echo "ready\n"; usleep(100000000);'
  assert_equal "$(json '[.functions[] | select(.name == "usleep")] | length' report both.pb.gz)" 2
  assert_contains "$(xhstack report both.pb.gz -n all)" 'usleep (PHP)'
  assert_lacks "$(xhstack convert both.pb.gz --to json -o -)" 'usleep@1'
}

@test "closures merge and compare across release folders and an edit" {
  write_php releases/123
  write_php releases/124 '\n\n\n\n' # the first closure lands on the second one's old line
  FRAMES=(--frames php)
  record_parked old.pb.gz php -n releases/123/main.php
  record_parked new.pb.gz php -n releases/124/main.php
  assert_equal "$(places '{closure}' old.pb.gz new.pb.gz)" 'lib.php:1=10 lib.php:5=10 main.php:1=10'
  assert_no_change old.pb.gz new.pb.gz
}

@test "static functions are apart, and merge with and without debug information" {
  write_c src
  build_c src
  strip --strip-debug -o app src/app
  record_parked full.pb.gz src/app
  record_parked bare.pb.gz ./app
  assert_equal "$(places step full.pb.gz)" 'inner.c:7=5 outer.c:2=5'
  assert_equal "$(places step bare.pb.gz)" ':0=5 :0=5'
  assert_equal "$(places step full.pb.gz bare.pb.gz)" 'inner.c:7=10 outer.c:2=10'
  assert_equal "$(places step bare.pb.gz full.pb.gz)" 'inner.c:7=10 outer.c:2=10'
}

@test "C++ lambdas and overloads are apart, inlined or not" {
  cat >lambdas.cc <<'END'
#include <cstdio>
#include <unistd.h>
__attribute__((noinline)) void park(int) { puts("ready"); fflush(stdout); pause(); }
__attribute__((noinline)) void park(double) { park(1); __asm__ volatile(""); }
int main()
{
    auto inner = [] { park(1.0); __asm__ volatile(""); };
    auto outer = [&] { inner(); __asm__ volatile(""); };
    outer();
}
END
  for level in -O0 -O1; do
    g++ $level -g -o lambdas lambdas.cc
    record_parked lambdas.pb.gz ./lambdas
    assert_equal "$(json '[.functions[] | select(.name | endswith("operator()")).line] | sort' \
      report lambdas.pb.gz -n all)" '[7,8]'
    assert_equal "$(places park lambdas.pb.gz)" 'lambdas.cc:3=5 lambdas.cc:4=5'
  done
}

@test "the time that PHP takes to compile a file goes to the line that includes it" {
  php -n -r 'echo "<?php if (false) {\n", str_repeat("\$a = f(\$b, [1, \$c]);\n", 5000), "}";' >big.php
  printf '%s\n' '<?php echo "ready\n";' 'for (;;) {' '    strrev(PHP_OS);' '    require "big.php";' '}' >main.php
  start_ready php -n main.php
  xhstack record -p "$PID" -n 30 -o compiling.pb.gz
  assert_equal "$(json '[.lines[] | select(.function == "main()").line]' \
    report compiling.pb.gz --lines -n all --focus compile_filename)" '[4]'
}

@test "--frames php follows a sleeper to its next line" {
  printf '%s\n' '<?php function nap() { echo "ready\n"; for (;;) {' 'usleep(50000);' 'usleep(50000);' \
    '} }' 'nap();' >naps.php
  start_ready php -n naps.php
  xhstack record -p "$PID" --frames php -n 150 -r 150 -o naps.pb.gz
  for line in 2 3; do
    assert_between "$(json ".lines[] | select(.line == $line).samples.inclusive" report naps.pb.gz --lines)" 30 120
  done
}

@test "kernel frames keep their kind in a saved recording" {
  needs_root 'to read kernel stacks'
  FRAMES=(--kernel)
  record_parked kernel.pb.gz php -n -r 'echo "ready\n"; sleep(100);'
  assert_equal "$(json '.functions[0].samples.self' report kernel.pb.gz --by module)" 5
  assert_contains "$(json '.functions[0].name' report kernel.pb.gz --by module)" kernel
  assert_equal "$(json '.lines[0] | [.function, .line, .samples.self]' \
    report kernel.pb.gz --lines --fold-builtins)" '["main()",1,5]'
}

@test "one program, built in two folders, merges and compares" {
  for folder in blue green; do
    write_c $folder
    build_c $folder
    record_parked $folder.pb.gz $folder/app
  done
  assert_equal "$(places step blue.pb.gz green.pb.gz)" 'inner.c:7=10 outer.c:2=10'
  assert_equal "$(lines step blue.pb.gz green.pb.gz)" 'inner.c:11 outer.c:4'
  assert_no_change blue.pb.gz green.pb.gz
}

@test "a recording compares by name with a profile that has only names" {
  write_c src
  build_c src
  record_parked app.pb.gz src/app
  xhstack convert app.pb.gz -o app.folded
  assert_no_change app.folded app.pb.gz
  assert_no_change app.pb.gz app.folded
}

@test "go tool pprof and callgrind_annotate see the sampled lines" {
  write_c src
  build_c src
  record_parked app.pb.gz src/app
  run -0 go tool pprof -top -lines app.pb.gz
  assert_matches "$output" '5 +100% +park [^ ]*inner.c:5 \(inline\)'
  assert_matches "$output" '5 +100% +step [^ ]*outer.c:4'
  xhstack convert app.pb.gz -o app.callgrind
  mkdir elsewhere # it confuses the paths of sources below its own folder
  run -0 env -C elsewhere callgrind_annotate ../app.callgrind "$PWD/src/inner.c"
  assert_matches "$output" 'pause\(\);[[:space:]]+5 \(100.0%\) +=> [^ ]*pause'
}

@test "--debug-dir names a stripped program, with lines and inlined frames" {
  for flags in -pie -no-pie; do
    record_stripped $flags
    assert_lacks "$(xhstack convert stripped.pb.gz --to folded -o -)" step
    assert_contains "$(xhstack convert stripped.pb.gz --debug-dir debug --to folded -o -)" \
      ';main;step;inner;step;park;pause'
    assert_equal "$(lines step stripped.pb.gz --debug-dir debug)" 'inner.c:11 outer.c:4'
    assert_equal "$(lines park stripped.pb.gz --debug-dir src --focus park)" 'inner.c:5'
  done
}

@test "debuginfod names a recording where it is set up" {
  record_stripped
  id=$(readelf -n src/app | awk '/Build ID/ { print $3 }')
  mkdir -p "server/buildid/$id"
  mv debug/deep/any-name "server/buildid/$id/debuginfo"
  export DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=file://$PWD/server
  assert_equal "$(lines park stripped.pb.gz)" 'inner.c:5'
}

@test "go tool pprof names a stripped program from our file" {
  for flags in -pie -no-pie; do
    record_stripped $flags
    run -0 go tool pprof -top -lines src/app stripped.pb.gz
    assert_matches "$output" '5 +100% +step [^ ]*outer.c:4'
  done
}

@test "--debug-dir names a stripped program in a profile that go tool pprof wrote" {
  for flags in -pie -no-pie; do
    record_stripped $flags
    go tool pprof -symbolize=none -proto -output other.pb.gz stripped.pb.gz
    assert_equal "$(lines step other.pb.gz --debug-dir debug)" 'inner.c:11 outer.c:4'
  done
}

@test "a debug file with another build id is refused" {
  record_stripped
  build_c src -Wl,--build-id=0x0123456789abcdef
  run -0 --separate-stderr xhstack convert stripped.pb.gz --debug-dir src --to folded -o -
  assert_lacks "$output" step
  assert_contains "$stderr" 'refused src/app: its build id is not that of the recorded'
  run -1 xhstack report stripped.pb.gz --debug-dir absent
  assert_contains "$output" 'cannot read debug files in absent'
}

@test "samples say whether they ran, and in which process" {
  start_ready php -n -r 'echo "ready\n"; sleep(100);'
  eventually is_parked
  sleeper=$PID
  start_ready php -n -r 'echo "ready\n"; for (;;);'
  for frames in all php; do
    xhstack record -p "$sleeper" -p "$PID" -n 5 --frames $frames -o two.pb.gz
    for case in "waiting $sleeper" "running $PID"; do
      assert_equal "$(json '[.groups[].value]' report two.pb.gz --label "state=${case% *}" --group-by pid)" \
        "[\"${case#* }\"]"
    done
  done
}

@test "logs and JSON dumps keep lines, kinds and namesakes" {
  write_c src
  build_c src
  start_ready src/app
  eventually is_parked
  for format in text gstack json; do
    xhstack dump --format $format "$PID" >native.log
    assert_equal "$(lines step native.log)" 'inner.c:11 outer.c:4'
  done
  start_ready php -n -r 'echo "ready\n"; usleep(100000000);'
  eventually is_parked
  for format in text json; do
    xhstack dump --format $format "$PID" >php.log
    assert_contains "$(xhstack report php.log -n all)" 'usleep (PHP)'
  done
}
