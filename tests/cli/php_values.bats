#!/usr/bin/env bats
# What a dump shows of PHP's data: arguments, variables, memory and sessions.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and those that bats sets

load lib/common
load lib/php

# start_values SCENARIO [OPTION...]: starts a scenario of values.php, and waits until it blocks.
start_values() {
  start_php "${@:2}" "$SCRIPTS/values.php" "$1"
  eventually waits_in "$PID" sleep
}

# of FUNCTION FILTER [DUMP_ARGUMENT...]: as compact JSON, from the innermost frame so named.
of() {
  local target=("${@:3}")
  ((${#target[@]})) || target=("$PID")
  thread "first(.frames[] | select(.kind == \"php\" and .function == \"$1\")) | $2 | tojson" \
    --args --locals "${target[@]}"
}

JOB='{"type":"object","class":"Job","properties":{"id":7,"queue":"mail","next":{"type":"object","class":"stdClass","properties":{},"more_properties":1}}}'
IMPORT='{"file":"big.csv","batch":500,"ratio":0.1,"dry":false,"none":null,"rows":{"type":"array","count":3},"job":'$JOB',"stream":{"type":"resource","id":1},"default":"unpassed"}'

@test "a dump shows PHP's arguments and variables, each only on request" {
  start_values kinds
  assert_equal "$(of import .args)" "$IMPORT"
  assert_equal "$(of import '.locals | [.file, .line, has("gone"), has("later")]')" '["big.csv",12,false,false]'
  assert_equal "$(of Job::run .locals)" "{\"this\":$JOB,\"attempt\":2,\"step\":\"send\"}"
  assert_equal "$(of sleep '[.args, .locals]')" '[{"seconds":600},null]'
  assert_equal "$(of 'main()' '.locals | [.top, has("_SERVER")]')" '["level",false]'
  assert_equal "$(of import .args "$PID" --frames php)" "$IMPORT"

  local shown='[any(.frames[]; .args), any(.frames[]; .locals)] | tojson'
  assert_equal "$(thread "$shown" "$PID" --show-query)" '[false,false]'
  assert_equal "$(thread "$shown" "$PID" --args)" '[true,false]'
  assert_equal "$(thread "$shown" "$PID" --locals)" '[false,true]'

  run -0 xhstack dump "$PID" --args --locals
  assert_contains "$output" '$job = Job {id: 7, queue: "mail", next: stdClass {…}}'
  assert_equal "$(grep -c '\$batch = 500$' <<<"$output")" 1
}

@test "a core file gives the same PHP values and memory as the live process, also with opcache" {
  start_values kinds "${OPCACHE[@]}"
  gdb -batch -p "$PID" -ex 'set use-coredump-filter off' -ex 'gcore php.core' >/dev/null 2>&1
  local core=(--core php.core --exe "/proc/$PID/root$(readlink "/proc/$PID/exe")")
  assert_equal "$(of import .args "${core[@]}")" "$IMPORT"
  assert_equal "$(of import .args "$PID" --frames php)" "$IMPORT"
  assert_equal "$(thread .memory.used "${core[@]}")" "$(thread '.memory.used // "none"' "$PID")"
}

@test "--args shows extra, variadic and named arguments, and follows references" {
  start_values extra
  assert_equal "$(of plain .args)" '{"first":"a","#2":"b","#3":"c"}'
  local named=
  php_is_at_least 8.0 && named=',"colour":"red"'
  assert_equal "$(of gather .args)" '{"first":1,"rest[0]":2,"rest[1]":3'"$named}"
  assert_equal "$(of by_reference .args)" '{"count":2}'
}

@test "--locals shows the variables of generators and closures" {
  start_values generators
  assert_equal "$(of produce '[.args, .locals]')" '[{"limit":9,"#2":"more"},{"limit":9,"made":4}]'
  assert_equal "$(of delegate .args)" '{"label":"outer"}'
  assert_equal "$(thread '.frames[].locals | select(.own?) | tojson' "$PID" --locals)" '{"own":5,"bound":"captured"}'
}

@test "a variable that included code has changed shows its new value in the includer" {
  start_values includes
  assert_equal "$(of including '[.args, .locals]')" '[{"shared":"changed"},{"shared":"changed","own":1,"added":2}]'
}

@test "PHP's values are cut short and made safe for a terminal" {
  start_values oddities
  run -0 xhstack dump "$PID" --args
  assert_contains "$output" '$text = "\x1b[2J\"\n\xff"'
  assert_contains "$output" "\$long = \"a$(printf 'é%.0s' {1..49})\"… (1,000,001 bytes)"
  assert_contains "$output" '$infinite = -INF'
  assert_matches "$output" 'callback = Closure\(/[^ ]*values\.php:[0-9]+\)'
  assert_contains "$output" '$builtin = Closure(strlen)'
  assert_contains "$output" '$anonymous = class@anonymous {a: 1}'
  assert_contains "$output" '$cycle = stdClass {0: stdClass {…}, 1: 2, 2: 3, 3: 4, 4: 5, 5: 6, …}'
  assert_equal "$(of odd '.args | [.infinite.value, .long[-2:]]')" '["-INF","é…"]'
}

@test "--args names an enum's case" {
  php_is_at_least 8.1 || skip 'enums came with PHP 8.1'
  start_values enums
  assert_equal "$(of pick .args.suit)" '{"type":"enum","class":"Suit","case":"Hearts"}'
}

@test "--args is bounded in a deep stack with many arguments" {
  start_values huge
  assert_equal "$(of recurse '[(.args | length), .more_args]')" '[64,1937]'
  assert_equal "$(thread '[.frames[] | select(.args)] | length' "$PID" --args)" 256
}

@test "the value of a #[SensitiveParameter] is shown nowhere, however it was passed on" {
  php_is_at_least 8.0 || skip 'attributes came with PHP 8.0'
  start_values secrets
  local options
  for options in --args --locals '--args --locals --show-query --format json'; do
    # shellcheck disable=SC2086 # several options
    run -0 xhstack dump "$PID" $options
    assert_lacks "$output" SECRET
    assert_lacks "$output" 987654321
    assert_contains "$output" '"shown"'
  done
  assert_equal "$(of login '.args | [.user, .password]')" '["ann",{"type":"sensitive"}]'
  assert_equal "$(of unmarked .args.account.properties)" '{"user":"ann","token":{"type":"sensitive"}}'
}

@test "a builtin's password is hidden, on every version of PHP" {
  start_php "$SCRIPTS/values.php" hashing
  is_hashing() { [[ $(php_chain "$PID") == *password_hash ]]; }
  eventually is_hashing
  assert_equal "$(of password_hash '.args | [.password, .algo]')" '[{"type":"sensitive"},"2y"]'
}

@test "a running PHP's values are read in a stop, or else left out with a warning" {
  start_php "$SCRIPTS/values.php" spinning
  has_counted() { [[ $(of spin '.locals.same > 0') == true ]]; }
  eventually has_counted
  assert_matches "$(of spin '.locals | [.text, .i - .same]')" '^\["busy",[01]\]$'
  run --separate-stderr -0 xhstack dump "$PID" --args --frames php
  assert_lacks "$output" busy
  assert_contains "$stderr" 'the values of 1 running thread are left out'
  run -0 xhstack dump "$PID" --args --no-stop
  assert_lacks "$output" busy
}

@test "a number that PHP's JIT may hold in a register is not shown with an old value" {
  php_is_at_least 8.0 || skip 'the JIT came with PHP 8.0'
  start_php "${OPCACHE[@]}" -d opcache.jit=tracing -d opcache.jit_buffer_size=16M "$SCRIPTS/values.php" hot
  sleeps_long() { [[ $(of time_nanosleep .args.seconds) == 600 ]]; }
  eventually sleeps_long
  assert_matches "$(of counting .locals)" '^\{"label":"text","i":(256|\{"type":"jit"\})\}$'
  assert_equal "$(of counting .locals.i "$PID" --frames php)" '{"type":"jit"}'
}

@test "--unique keeps threads apart whose PHP values differ" {
  local pids=() job
  for job in a a b; do
    start_php -r 'function work($job) { echo "ready\n"; sleep(600); } work($argv[1]);' "$job"
    eventually waits_in "$PID" sleep
    pids+=("$PID")
  done
  assert_equal "$(jq_of -c '[.processes[].threads[] | [.count, .frames[].args.job // empty]]' \
    xhstack dump "${pids[@]}" --unique --args --frames php --format json)" '[[2,"a"],[1,"b"]]'
}

@test "--args is refused where no PHP frame could show them" {
  run -2 xhstack dump $$ --args --frames native
  assert_contains "$output" '--frames native omits'
  run -2 xhstack dump $$ --locals --format gstack
  assert_contains "$output" 'need the format text or json'
}

@test "a layout file without the fields for values gives stacks, and says what --args needs" {
  "${WITH_PHP[@]}" "$ROOT/scripts/xhstack-php-layout" >whole.layout
  sed '/^value_size/,$d' whole.layout >old.layout
  start_values kinds
  run --separate-stderr -0 xhstack dump "$PID" --args --php-layout old.layout
  assert_contains "$output" Job::run
  assert_lacks "$output" 'memory:'
  assert_matches "$stderr" 'needs a newer layout file.*xhstack-php-layout'
  grep -v ^bucket_key whole.layout >part.layout
  run -1 xhstack dump "$PID" --php-layout part.layout
  assert_contains "$output" 'bucket_key is missing'
}

@test "a PHP thread's memory agrees with memory_get_usage()" {
  start_values memory -d memory_limit=64M
  assert_equal "$(thread '.memory | "\(.peak) \(.limit)"' "$PID")" "$(cut -d' ' -f2 memory) $((64 << 20))"
  local used
  used=$(cut -d' ' -f1 memory)
  assert_between "$(thread .memory.used "$PID")" "$used" $((used + 1024))
  assert_matches "$(xhstack "$PID")" 'memory: 5\.[0-9] MiB in use, peak [0-9.]+ MiB, limit 64 MiB'

  start_values kinds -d memory_limit=-1
  assert_equal "$(thread .memory.limit "$PID")" -1
  USE_ZEND_ALLOC=0 start_values kinds
  assert_equal "$(thread .memory "$PID")" null
}

@test "a recording keeps PHP's memory for the timeline, also in a stretch of it" {
  local counters='[.traceEvents[] | select(.ph == "C") | .args[]]'
  start_php "$SCRIPTS/values.php" growing
  saw_growth() {
    xhstack record -p "$PID" -r 500 -n 50 -o growing.pb.gz
    xhstack convert growing.pb.gz -o growing.perfetto.json
    jq -e "$counters | max - min > 1e6 and max < 25e6" growing.perfetto.json
  }
  eventually saw_growth

  start_values kinds
  xhstack record -p "$PID" --frames php -n 20 -o still.pb.gz
  xhstack convert still.pb.gz --since 100ms -o still.perfetto.json
  assert_equal "$(jq -c "$counters" still.perfetto.json)" "[$(thread .memory.used "$PID")]"
}

@test "a session's id is hidden in the path of its file, unless --show-query is given" {
  start_values session
  local holder=$PID
  start "${WITH_PHP[@]}" php -n "$SCRIPTS/values.php" session
  eventually waits_in "$PID" flock
  assert_equal "$(thread '.wait | "\(.path) \(.holder)"' "$PID")" "$PWD/sess_*** $holder"
  assert_equal "$(thread .wait.path "$PID" --show-query)" "$PWD/sess_0123secretid"
  run -0 xhstack dump "$PID" "$holder" --locals
  assert_contains "$output" "in flock on $PWD/sess_***, which"
  assert_lacks "$output" secretid
}
