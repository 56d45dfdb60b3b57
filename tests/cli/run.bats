#!/usr/bin/env bats
# xhstack run.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and bats's $stderr

load lib/common

SCRIPT=$DATA/extension/script.php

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
  assert_contains "$output" 'xhstack: no profile'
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
