#!/usr/bin/env bats
# Thread-safe PHP, with several threads at work: from outside, and with the extension.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and those that bats sets

export XHSTACK_TEST_PHP=8.2-zts
load ../../tests/cli/lib/common
load ../../tests/cli/lib/php
load ../../tests/cli/lib/stacks

HOST=$BATS_FILE_TMPDIR/host
EXTENSION=$BATS_FILE_TMPDIR/xhprof.so

setup_file() {
  local prefix headers
  prefix=$("${WITH_PHP[@]}" php-config --prefix)
  read -ra headers <<<"$("${WITH_PHP[@]}" php-config --includes)"
  cc -D_GNU_SOURCE "${headers[@]}" -o "$HOST" "$SCRIPTS/threads/host.c" -pthread \
    -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lphp
}

# start_host URI...: as `start`, with a thread for each.
start_host() {
  start "$HOST" "$SCRIPTS/threads/site.php" "$@"
}

# threads FILTER [DUMP_ARGUMENT...]: what a jq filter makes of each thread, sorted and without nulls.
threads() {
  local target=("${@:2}")
  ((${#target[@]})) || target=("$PID")
  jq_of -r 'def chain: [.frames[] | select(.kind == "php").function] | reverse | join(" ");
    [.processes[].threads[] | '"$1"' // empty] | sort[]' xhstack dump --format json "${target[@]}"
}

are_parked() {
  [[ $(threads 'select(.wait.syscall and (chain | endswith("park sleep"))).tid' | wc -l) == "$1" ]]
}

start_parked() {
  start_host '/naps/a?id=7' /hoards/3 /hoards/9
  eventually are_parked 3
}

serves() {
  [[ $(threads "select(.request.uri == \"$1\") | chain" "$PID" --frames php) == 'main() '* ]]
}

start_busy() {
  start_host /a1/-1 /b1/-1 /naps/c
  eventually serves /a1/-1
  eventually serves /b1/-1
  eventually are_parked 1
}

tid_of() {
  threads "select(.request.uri == \"$1\").tid"
}

save_core() {
  gdb -batch -p "$PID" -ex 'gcore php.core' >/dev/null 2>&1
}

REQUESTS_FILTER='select(.request.uri) | "\(.request.method) \(.request.uri): \(chain)"'
PARKED='GET /hoards/3: main() hoards park sleep
GET /hoards/9: main() hoards park sleep
GET /naps/a?id=***: main() naps array_map park sleep'

# assert_apart OPTION...: a recording has the work of /a1 and of /b1, and each on its own request.
assert_apart() {
  local own
  xhstack record -p "$PID" -o apart.pb.gz "$@"
  for own in a b; do
    xhstack convert apart.pb.gz --label "path=/${own}1/*" -o own.folded
    grep -q "main();${own}1;${own}2" own.folded
    run -1 grep ";[^$own][12]\b" own.folded
  done
}

@test "thread safety changes nothing in a layout but its mark" {
  "${WITH_PHP[@]}" "$ROOT/scripts/xhstack-php-layout" >zts.layout
  "$ROOT/scripts/with-php" 8.2 "$ROOT/scripts/xhstack-php-layout" >nts.layout
  assert_equal "$(comm -13 <(sort nts.layout) <(sort zts.layout))" 'thread_safe = 1'
  start_parked
  assert_equal "$(threads "$REQUESTS_FILTER" "$PID" --php-layout zts.layout)" "$PARKED"
}

@test "each thread has its own PHP stack and request, among its C frames or alone" {
  start_parked
  assert_equal "$(threads "$REQUESTS_FILTER")" "$PARKED"
  assert_equal "$(threads "$REQUESTS_FILTER" "$PID" --frames php)" "$PARKED"
  assert_equal "$(threads "$REQUESTS_FILTER" "$PID" --freeze)" "$PARKED"
  assert_matches "$(threads 'select(.name == "/hoards/3") | [.frames[].function] | reverse | join(" ")')" \
    ' work .*serve php_execute_script .*main\(\) hoards park sleep .*nanosleep'
  assert_equal "$(threads 'select(.request.uri == null).name')" $'host\nplain'
  run -0 xhstack dump "$PID" --frames php
  assert_contains "$output" idle
  assert_lacks "$output" plain
}

@test "each thread has its own values and memory, live and in a core file" {
  start_parked
  local filter='select(.request.uri) | "\(.frames[] | select(.function == "park").args.name) \(.memory.used / 1048576 | floor)"'
  assert_equal "$(threads "$filter" "$PID" --args)" $'3 3\n9 9\na 0'
  save_core
  assert_equal "$(threads "$filter" --core php.core --args)" $'3 3\n9 9\na 0'
  assert_equal "$(threads "$REQUESTS_FILTER" --core php.core --frames php)" "$PARKED"
  assert_equal "$(threads .tid --core php.core --frames php | wc -l)" 4
}

@test "a thread's URL is shown on that thread" {
  start_php "$SCRIPTS/stalling_server.php"
  local port
  port=$(cut -d: -f2 "$LOG")
  start_host /naps/a "/fetches/$port"
  shows_url() {
    [[ $(threads 'select(.url) | "\(.request.uri) \(.url)"') == "/fetches/$port http://127.0.0.1:$port/slow?key=?" ]]
  }
  eventually shows_url
}

@test "threads are found in a program that has many pthread keys" {
  KEYS=40 start_parked
  assert_equal "$(threads "$REQUESTS_FILTER")" "$PARKED"
}

@test "threads are found on musl, also in a container, or else a warning says why not" {
  musl-gcc -rdynamic -o other-php "$ROOT/tests/targets/php/other_php.c"
  start_ready unshare --pid --fork ./other-php 8.2.1 20220829 0 1 3
  local inner
  inner=$(children_of "$PID" | xargs)
  finds_three() { [[ $(threads "select(.tid != $inner).tid" "$inner" --frames php | wc -l) == 3 ]]; }
  eventually finds_three
  start_ready ./other-php 8.2.1 20220829 0 1 1
  run --separate-stderr -0 xhstack dump "$PID"
  assert_contains "$stderr" 'cannot find the threads of a thread-safe PHP'
}

@test "a SAPI named frankenphp has its URIs shown, but not what it keeps in the script's place" {
  SAPI=frankenphp start_parked
  assert_equal "$(threads "$REQUESTS_FILTER")" "$PARKED"
  assert_equal "$(threads .request.script)" ''
}

@test "a recording keeps running threads apart, in each way of sampling" {
  start_busy
  assert_apart -r 200 -n 100
  assert_apart -r 200 -n 100 --frames php
  assert_apart -r 200 -n 100 --mode cpu
  assert_apart -r 200 -n 100 --stop
}

@test "running threads have PHP and C frames of one instant without a stop" {
  needs_bpf
  start_busy
  ASAN_OPTIONS=detect_leaks=0 "$WITHOUT" ptrace xhstack record -p "$PID" -r 200 -n 100 --no-stop -o all.folded
  grep -q 'php_execute_script;.*main();a1;a2' all.folded
  grep -q 'php_execute_script;.*main();b1;b2' all.folded
}

@test "a recording follows requests, threads and globals that come and go" {
  local renew
  for renew in nothing thread globals; do
    RENEW=$renew REQUESTS=1000000 start_host /a1/2000 /b1/2000
    eventually serves /a1/2000
    eventually serves /b1/2000
    assert_apart -r 200 -n 200
    assert_apart -r 200 -n 200 --frames php
    kill "$PID"
  done
}

@test "globals that one thread frees and another takes are not read as the first one's" {
  # With one arena, malloc gives a thread's freed globals to whichever asks next.
  MALLOC_ARENA_MAX=1 RENEW=globals REQUESTS=100000000 start_host /{a,b}1/{20,21}
  has_threads() { [[ $(cat "/proc/$PID"/task/*/comm | grep -c ^/) == 4 ]]; }
  eventually has_threads
  xhstack record -p "$PID" -r 1000 -n 1000 --per-thread --stop -o apart.folded
  grep -q '^[^;]* /a1/.*;main()' apart.folded
  run -1 grep -E '^[^;]* (/a1/.*;b|/b1/.*;a)[12][; ]' apart.folded
}

@test "top shows each thread's request" {
  start_busy
  run -0 xhstack top -p "$PID" -d 2
  assert_matches "$output" 'GET /a1/-1'
  assert_matches "$output" 'GET /naps/c'
  assert_contains "$output" b2
}

@test "watch reports the thread whose request stalls" {
  REQUESTS=1000000 start_host /a1/2000 /stalls/a
  eventually serves /stalls/a
  start sh -c 'exec xhstack watch -o stalls "$@" >lines 2>said' - -p "$PID" --slower-than 300ms
  eventually grep -qs 'watching for stalls' said
  touch stall
  eventually grep -q '/stalls/a.*park' lines || { cat lines && false; }
}

@test "heap explains the thread that uses the most, or the one that is asked for" {
  start_parked
  local filter='"\(.holders[0].path) \(.used / 1048576 | floor) \(.explained > .used * 0.98)"' small
  small=$(tid_of /hoards/3)
  heap() { jq_of -r "$filter" xhstack heap --format json "$@"; }
  assert_equal "$(heap "$PID")" 'Store::$kept 9 true'
  assert_equal "$(heap "$PID" --thread "$small")" 'Store::$kept 3 true'
  assert_equal "$(heap "$small")" 'Store::$kept 3 true'
  assert_contains "$(xhstack heap "$PID" 2>&1)" "heap of thread $(tid_of /hoards/9), which uses the most"
  run -1 xhstack heap "$PID" --thread "$(threads 'select(.name == "plain").tid')"
  assert_contains "$output" 'that runs PHP'
  run -1 xhstack heap "$PID" --thread "$PID"
  assert_contains "$output" 'PHP is idle'
  save_core
  assert_equal "$(heap --core php.core)" 'Store::$kept 9 true'
  assert_equal "$(heap --core php.core --thread "$small")" 'Store::$kept 3 true'
}

@test "heap finds what a thread holds in thread-local storage, and stops only a thread that runs" {
  start_host /autoloads/a /a1/-1
  eventually serves /a1/-1
  eventually are_parked 1
  assert_equal "$(jq_of -r '"\(.holders[0].path) \(.paused_seconds == 0)"' xhstack heap "$PID" --format json)" \
    '(autoloaders) true'
  assert_equal "$(jq_of -r '.paused_seconds > 0' xhstack heap "$(tid_of /a1/-1)" --format json)" true
}

@test "the tests of stacks and heaps pass on the thread-safe command line" {
  cd "$ROOT"
  tests/run tests/cli/php_stacks.bats
  bats --filter 'heap (names|finds|charges)' tests/cli/heap.bats
}

# The extension

build_extension() {
  [[ -f $EXTENSION ]] || "${WITH_PHP[@]}" "$ROOT/scripts/build-extension" "$EXTENSION"
}

# profile_with SETTING... -- URI...: serves each URI 20 times, each on its own thread.
profile_with() {
  local settings=("extension=$EXTENSION" xhprof.sampling_interval=500)
  while [[ $1 != -- ]]; do
    settings+=("$1")
    shift
  done
  printf '%s\n' "${settings[@]}" >php.ini
  PHPRC=$PWD SAPI=frankenphp REQUESTS=20 timeout 300 "$HOST" "$SCRIPTS/threads/profiled.php" "${@:2}" >printed 2>&1
}

JIT=(zend_extension=opcache opcache.file_update_protection=0 opcache.jit_buffer_size=16M opcache.jit=tracing)

@test "the extension passes its tests" {
  build_extension
  "${WITH_PHP[@]}" "$ROOT/scripts/run-phpt" "$EXTENSION" plain jit >tap
  grep -v '^ok [^#]*$' tap
  grep -q '^ok ' tap
  run -1 grep '^not ok' tap
}

@test "threads trace and sample at the same time, and each sees its own calls alone" {
  build_extension
  local renew uris=(/trace/a /trace/b /trace/c /sample/d /sample/e /sample/f)
  for renew in nothing thread globals; do
    RENEW=$renew profile_with -- "${uris[@]}"
    assert_equal "$renew: $(sort printed | uniq -c | xargs)" "$renew: 120 ok"
  done
  profile_with "${JIT[@]}" -- "${uris[@]}"
  assert_equal "$(sort printed | uniq -c | xargs)" '120 ok'
  profile_with xhprof.tracing=0 -- "${uris[@]:3}"
  assert_equal "$(sort printed | uniq -c | xargs)" '60 ok'
  profile_with xhprof.tracing=0 "${JIT[@]}" -- "${uris[@]:3}"
  assert_equal "$(sort printed | uniq -c | xargs)" '60 ok'
}

@test "automatic profiling saves each thread's requests apart, in every mode" {
  build_extension
  local mode name
  for mode in trace sample allocations; do
    mkdir "$mode"
    profile_with "xhprof.output_dir=$PWD/$mode" xhprof.auto_share=1 "xhprof.auto_mode=$mode" -- /auto/{a,b,c,d}
    assert_equal "$(cat printed)" ''
    assert_equal "$(grep -l /auto/ "$mode"/*.meta | wc -l)" 80
    for name in a b c d; do
      grep -l "/auto/$name" "$mode"/*.meta | sed 's/\.meta$//' | xargs xhstack convert -o own.folded
      assert_equal "$mode: $(grep -Eo '(work|leaf)_[a-z]' own.folded | cut -d_ -f2 | sort -u)" "$mode: $name"
    done
  done
}
