#!/usr/bin/env bats
# xhstack run.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and bats's $stderr

load lib/common

SCRIPT=$DATA/extension/script.php
GC_FRAME='(garbage collector)'

setup() {
  common_setup
  mkdir tmp ini
  export TMPDIR=$PWD/tmp PHP_INI_SCAN_DIR=$PWD/ini
  exec </dev/null
}

calls_of() {
  jq --arg edge "$1" '.[$edge].ct' run.json
}

@test "run prints its report after the script's own output, and leaves no temporary file" {
  run -0 --separate-stderr xhstack run -- php "$SCRIPT"
  assert_equal "${lines[0]}" '[]'
  assert_matches "$output" 'usleep.*nap'
  assert_equal "$stderr$(ls -A tmp)" ''
}

@test "run passes on the script's arguments, input and output, and PHP's options" {
  run -0 xhstack run -o run.json -- php -n -d precision=3 -f "$SCRIPT" -- -d '' 'a b' <<<input
  assert_equal "$output" '["-d","","a b"]input'
  assert_equal "$(calls_of 'main()==>quick') $(calls_of 'quick==>nap')" '1 2'

  run -0 xhstack run -o run.json php --define precision=3 -r 'echo M_PI, $argv[1];' x
  assert_equal "$output" 3.14x
}

@test "a script that exits or dies is profiled, and its exit status passed on" {
  run -7 xhstack run -o run.json -- php "$SCRIPT" exit
  assert_equal "$(calls_of 'slow==>nap')" 1
  rm run.json
  run -255 xhstack run -o run.json -- php "$SCRIPT" throw
  assert_equal "$(calls_of 'slow==>nap')" 1
}

@test "run says that there is no profile when the script is killed" {
  run -137 xhstack run -- php "$SCRIPT" kill
  assert_contains "$output" 'xhstack: no profile: PHP was ended by signal 9'
}

@test "run counts the calls made before a fork only once" {
  xhstack run -o run.json -- php "$SCRIPT" fork
  assert_equal "$(calls_of 'slow==>nap')" 1
}

@test "--cpu and --memory add their metrics, and --queries the SQL" {
  xhstack run --cpu --memory --queries -o run.json -- php -d extension=sqlite3 \
    -r '(new SQLite3(":memory:"))->exec("SELECT 1");'
  assert_equal "$(jq -c '.["main()==>SQLite3::exec#SELECT ?"] | keys' run.json)" '["cpu","ct","mu","pmu","wt"]'
}

@test "--paths gives exact chains" {
  xhstack run --paths --no-builtins -o run.folded -- php "$SCRIPT"
  assert_between "$(sed -n 's/^main();slow;nap //p' run.folded)" 50000 60000000
  assert_lacks "$(<run.folded)" usleep
}

@test "go tool pprof reads the extension's own pprof" {
  php -n -d "extension=$BUILD/xhprof.so" -r 'xhprof_enable(6, ["call_paths" => true]);
    require $argv[1]; xhprof_disable(); file_put_contents("run.pb.gz", xhprof_pprof());' "$SCRIPT"
  run -0 go tool pprof -symbolize=none -sample_index=ct -lines -top run.pb.gz
  assert_matches "$output" $'\n +3 [^\n]* nap [^\n]*script.php:4\n'
}

@test "a PHP that already loads this extension doesn't load it twice" {
  echo "extension=$BUILD/xhprof.so" >ini/xhprof.ini
  run -0 xhstack run -o run.json -- php "$SCRIPT"
  assert_equal "$output $(calls_of 'slow==>nap')" '[] 1'
}

@test "run leaves out another xhprof extension that PHP would load, and keeps every other setting" {
  cp "$BUILD/other_xhprof.so" xhprof.so
  printf '%s\n' "extension = \"$PWD/xhprof.so\"" precision=3 >ini/a.ini
  echo extension=ctype >ini/b.ini
  echo serialize_precision=4 >main.ini
  code='echo M_PI, " ", json_encode([M_PI, ctype_digit("1")]);'
  run -0 xhstack run -o run.json -- php -c main.ini -r "$code"
  assert_equal "$output $(calls_of 'main()==>ctype_digit')" '3.14 [3.142,true] 1'
  run -0 xhstack run -o run.json -- php -n -d "extension=$PWD/xhprof.so" -r 'echo "quiet";'
  assert_equal "$output" quiet
}

@test "an extension that doesn't load is named, and the script is not run" {
  echo nonsense >broken.so
  run -1 xhstack run --extension broken.so -- php "$SCRIPT"
  assert_matches "$output" "^xhstack: the extension $PWD/broken.so does not fit php, which is PHP 8.*phpize"
}

@test "run refuses a wrong command or output file before it runs anything" {
  run -2 xhstack run
  run -2 xhstack run -- ./phpunit
  assert_contains "$output" 'as in -- php ./phpunit'
  run -127 xhstack run -- ./php9.9 "$SCRIPT"
  assert_equal "$output" 'xhstack: cannot run ./php9.9: No such file or directory'
  run -1 xhstack run -o missing/run.html -- php "$SCRIPT"
  assert_contains "$output" 'cannot write missing/run.html'
  assert_lacks "$output" '[]'
}

@test "run takes a script by its #! line, by its path or along PATH, and after env" {
  mkdir bin
  body='<?php function work() {} work(); echo M_PI, getenv("A"), getenv("HOME") ? "+" : "-", $argv[1];'
  printf '%s\n' "#!$(command -v php) -dprecision=3" "$body" >bin/direct
  printf '%s\n' '#!/usr/bin/env -S A=2 php -d precision=2' "$body" >bin/through-env
  echo "$body" >plain.php
  chmod +x bin/*
  export HOME=$PWD
  for case in '3.14+-x|bin/direct' '3.12+-x|./bin/through-env' "3.141+-x|env A=1 PATH=$PWD/bin:$PATH direct" \
    '3.141--x|env -u HOME A=1 php -d precision=3 plain.php' '3.1415926535898+-x|./plain.php'; do
    read -ra command <<<"${case#*|}"
    run -0 xhstack run -o run.json -- "${command[@]}" -x
    assert_equal "$output $(calls_of 'main()==>work')" "${case%|*} 1"
  done
}

@test "run never starts a program that isn't PHP" {
  printf '%s\n' '#!/bin/sh' 'touch started' >script
  chmod +x script
  run -2 xhstack run -- env A=1 ./script
  assert_contains "$output" './script is neither PHP nor'
  run -2 xhstack run -- env A=1
  [[ ! -e started ]]
}

@test "the garbage collector is a frame in run's report, and in a file only with --gc" {
  code='function churn() { for ($i = 0; $i < 50000; $i++) { $a = new stdClass; $a->self = $a; } } churn();'
  run -0 xhstack run -- php -r "$code"
  assert_contains "$output" "$GC_FRAME"
  xhstack run -o run.json -- php -r "$code"
  assert_equal "$(calls_of 'main()==>churn') $(calls_of "churn==>$GC_FRAME")" '1 null'
  xhstack run --gc -o run.json -- php -r "$code"
  assert_between "$(calls_of "churn==>$GC_FRAME")" 1 10
}

@test "a TMPDIR that can't be written costs a warning, and not the profile" {
  TMPDIR=$PWD/missing run -0 xhstack run -o run.json -- php "$SCRIPT"
  assert_contains "$output" "cannot write in $PWD/missing (see \$TMPDIR): No such file or directory; using /"
  assert_equal "$(calls_of 'slow==>nap')" 1
}

@test "a TMPDIR that is full, or that the script fills, doesn't lose the profile" {
  unshare -rm true 2>/dev/null || skip 'needs a mount namespace, for a small file system'
  run -0 unshare -rm bash -c 'mount -t tmpfs -o size=256k none tmp &&
    "$1" run -o filled.json -- php -r "@file_put_contents(\"tmp/all\", str_repeat(\"x\", 1 << 20));" &&
    "$1" run -o run.json -- php "$2"' - "$BUILD/xhstack" "$SCRIPT"
  assert_contains "$output" '(see $TMPDIR): No space left on device; using /'
  assert_equal "$(jq '."main()==>str_repeat".ct' filled.json) $(calls_of 'slow==>nap')" '1 1'
}

@test "when the output can't be written, run says why and keeps the profile" {
  ln -s /dev/full full.json
  for command in '"$1" run -o full.json -- php "$2"' '"$1" run -- php -r "usleep(1);" >/dev/full'; do
    run -1 bash -c "$command" - "$BUILD/xhstack" "$SCRIPT"
    assert_matches "$output" 'cannot write .*: No space left on device'
    [[ $output =~ kept\ in\ ([^\;]*)/runs ]]
    folder=${BASH_REMATCH[1]}
    run -0 xhstack report "$folder/runs"
    rm -r "$folder"
    assert_contains "$output" usleep
  done
}

@test "--children adds each PHP that the script starts, whatever the ini files load" {
  echo '<?php function inner() {} inner(); echo M_PI;' >child.php
  echo precision=3 >ini/a.ini
  code='passthru(PHP_BINARY . " child.php; " . PHP_BINARY . " child.php");'
  xhstack run -o run.json -- php -r "$code"
  assert_equal "$(calls_of 'main()==>inner')" null
  cp "$BUILD/other_xhprof.so" xhprof.so
  for loaded in '' "extension=$BUILD/xhprof.so" "extension=$PWD/xhprof.so"; do
    echo "$loaded" >ini/b.ini
    for option in -dx=1 -n; do
      run -0 xhstack run --children -o run.json -- php "$option" -r "$code"
      assert_equal "$output $(calls_of 'main()==>inner') $(calls_of 'main()==>passthru')" '3.143.14 2 1'
    done
  done
}

@test "--children sees into PHPUnit's isolated tests" {
  unset PHP_INI_SCAN_DIR
  cat >CartTest.php <<'PHP'
<?php
function price() { return 3; }
final class CartTest extends PHPUnit\Framework\TestCase
{
    /** @runInSeparateProcess */
    public function testAlone(): void { $this->assertSame(6, price() + price()); }
    public function testTogether(): void { $this->assertSame(3, price()); }
}
PHP
  run -0 xhstack run --children -o run.json -- phpunit --do-not-cache-result CartTest.php
  assert_contains "$output" '2 / 2 (100%)'
  assert_equal "$(calls_of 'CartTest::testAlone==>price') $(calls_of 'CartTest::testTogether==>price')" '2 1'
}

@test "--children adds what forks do, and counts the calls before the fork once" {
  code='function before() {} function after() {} before(); $child = pcntl_fork(); after();
    if ($child) exit; usleep(100000); after();'
  run -0 xhstack run -o run.json -- php -r 'if (pcntl_fork()) pcntl_wait($status);'
  assert_contains "$output" 'the script forked; --children adds'
  xhstack run --children -o run.json -- php -r "$code"
  assert_equal "$(calls_of 'main()==>before') $(calls_of 'main()==>after')" '1 3'
}

WORKER='function job() { usleep(1000); } job(); echo "ready ", getmypid(), "\n"; while (true) job();'

@test "a signal keeps the profile, whether it is sent to xhstack, to PHP or to their group" {
  for signal in INT TERM HUP; do
    for whom in xhstack php group; do
      rm -f run.json
      start_ready env --default-signal "$BUILD/xhstack" run -o run.json -- php -r "$WORKER"
      declare -A targets=([xhstack]=$PID [php]=$(cut -d ' ' -f 2 "$LOG") [group]=-$PID)
      kill -s "$signal" -- "${targets[$whom]}"
      assert_exits $((128 + $(kill -l "$signal"))) "$PID"
      assert_between "$(calls_of 'main()==>job')" 1 1000000
    done
  done
  assert_equal "$(ls -A tmp)" ''
}

@test "a signal to the group keeps the runs of forked workers too" {
  start_ready "$BUILD/xhstack" run --children -o run.json -- php -r "if (pcntl_fork()) sleep(60); $WORKER"
  kill -s TERM -- "-$PID"
  assert_exits 143 "$PID"
  assert_equal "$(calls_of 'main()==>sleep')" 1
  assert_between "$(calls_of 'main()==>job')" 1 1000000
}

@test "a worker that takes its time to stop gets every signal, and xhstack outlasts it" {
  start_ready "$BUILD/xhstack" run -o run.json -- php -r 'pcntl_async_signals(true); $left = 2;
    pcntl_signal(SIGTERM, function () use (&$left) { $left--; usleep(1100000 * $left); echo "left $left\n"; });
    echo "ready\n"; while ($left) usleep(1000); exit(5);'
  kill -s TERM "$PID"
  eventually grep -q 'left 1' "$LOG"
  end_with TERM 5
  assert_equal "$(calls_of 'main()')" 1
}

@test "--sample gives samples and whole stacks, and no calls" {
  code='function nap() { usleep(200000); } nap();'
  xhstack run --sample -r 100 -o run.folded -- php -r "$code"
  assert_between "$(sed -n 's/^main();nap;usleep //p' run.folded)" 190000 60000000
  run -0 xhstack run --sample -- php -r "$code"
  assert_matches "${lines[0]}" '^Total: .* [0-9,]+ samples'
  assert_lacks "$output" calls
  run -0 xhstack run --sample -r 1 -- php -r 'echo ini_get("xhprof.tracing");'
  assert_matches "$output" '^0xhstack: the script ended before the first sample'
  run -0 xhstack run --sample -- php -d xhprof.tracing=1 -r 'echo ini_get("xhprof.tracing");'
  assert_matches "$output" '^1'
  run -2 xhstack run --sample --memory -- php -r "$code"
  run -2 xhstack run -r 100 -- php -r "$code"
}

@test "--sample works under both kinds of JIT" {
  for mode in function tracing; do
    xhstack run --sample -o "$mode.folded" -- php -d zend_extension=opcache -d opcache.enable_cli=1 \
      -d "opcache.jit=$mode" -d opcache.jit_buffer_size=16M -r 'usleep(20000);'
    assert_contains "$(<"$mode.folded")" 'main();usleep '
  done
}
