#!/usr/bin/env bats
# Requests, in PHP-FPM, Apache's module and PHP's own server.
# shellcheck disable=SC2034 # start_fpm reads FPM_OPTIONS

load lib/common
load lib/php

teardown() {
  common_teardown
  [[ -z ${WEB_ROOT-} ]] || rm -r "$WEB_ROOT"
}

REQUESTS='map(.request | select(.) | "\(.method) \(.uri) \(.script)") | join(", ")'

@test "a worker shows the URI that the client asked for, with its query's values hidden" {
  start_fpm 1
  send POST '/account/7?token=s3cret&flag&empty='
  eventually workers_in sleep 1
  assert_equal "$(pool "$REQUESTS")" "POST /account/7?token=***&***&empty= $SITE/index.php"
  assert_lacks "$(xhstack dump "$MASTER" --children)" s3cret
  assert_contains "$(pool "$REQUESTS" --show-query)" '/account/7?token=s3cret&flag&empty='
}

@test "a worker's URI is found even if its script never used the server variables" {
  start_fpm 1
  send GET /pretty/path "$SITE/plain.php"
  eventually workers_in sleep 1
  assert_equal "$(pool "$REQUESTS" --frames php)" "GET /pretty/path $SITE/plain.php"
}

@test "a request shows how long it has run" {
  start_fpm 1
  local began=$EPOCHSECONDS
  send GET /slow
  eventually workers_in sleep 1
  sleep 1
  assert_between "$(pool 'map(.request.seconds // empty)[0] | floor')" 1 $((EPOCHSECONDS - began + 1))
}

@test "an idle worker is shown as idle, not with its last request" {
  start_fpm 1
  assert_contains "$(fetch /quick)" 'done'
  local worker
  worker=$(($(children_of "$MASTER")))
  eventually waits_in "$worker" accept
  run -0 xhstack dump "$worker"
  assert_contains "$output" idle
  assert_lacks "$output" /quick
  assert_equal "$(pool "$REQUESTS")" ''
}

@test "one dump of a stuck pool names the lock, its holder, and what the holder is doing" {
  FPM_OPTIONS=(-d extension=curl)
  start_fpm 48
  send POST /checkout
  eventually workers_in curl_exec 1
  for _ in {1..47}; do send GET /cart; done
  eventually workers_in flock 47
  local holder
  holder=$(pool 'map(select(.request.uri == "/checkout").tid)[0]')
  assert_equal "$(pool 'map(.wait | select(.syscall == "flock").holder) | unique[]')" "$holder"

  run -0 xhstack dump "$MASTER" --children --unique
  assert_matches "$(tr -s ' \n' ' ' <<<"$output")" \
    "47 workers wait in .?flock.? on [^ ]*cache.lock, which worker $holder holds, in .?curl_exec.?, serving (POST )?/checkout"
}

@test "dumping a worker that isn't dumpable names the pool setting that allows it" {
  needs_root 'to run a pool as another user'
  start_fpm 1 'user = nobody'
  local worker
  worker=$(($(children_of "$MASTER")))
  eventually waits_in "$worker" accept
  # Run through a descriptor, since the user "nobody" may not be able to reach the build folder.
  run -1 setpriv --reuid nobody --regid nogroup --clear-groups /proc/self/fd/9 dump "$worker" 9<"$BUILD/xhstack"
  assert_matches "$output" 'not dumpable.*root.*process.dumpable = yes'
}

# Each request runs a script that is like the last in all but the letter in its names, so that PHP
# puts the new functions where the old ones were.
record_changing_scripts() {
  start_fpm 1 "$@"
  start xhstack record -p "$MASTER" --children --frames php -r 1000 -o pool.pb.gz
  local recorder=$PID letter
  for letter in a b c d a b c d a b c d; do
    echo "<?php function work_$letter() { usleep(100000); } work_$letter();" >"$letter.php"
    fetch "/$letter?id=7" "$PWD/$letter.php" >/dev/null
  done
  kill -TERM "$recorder"
  wait "$recorder"
  for letter in a b c d; do
    assert_equal "$(xhstack report pool.pb.gz --label "path=/$letter" --format json |
      jq -r '[.functions[].name | select(startswith("work_"))] | join(" ")')" "work_$letter"
  done
}

@test "a recording names PHP functions right when a later request reuses their addresses" {
  record_changing_scripts
}

@test "a recording names PHP functions right when addresses are reused and auto_globals_jit is off" {
  FPM_OPTIONS=(-d auto_globals_jit=0)
  record_changing_scripts
}

@test "record follows workers as they are replaced" {
  FPM_OPTIONS=("${OPCACHE[@]}")
  record_changing_scripts 'pm.max_requests = 1'
}

@test "a dump of Apache's PHP module shows the URI from before rewriting" {
  start_apache
  start curl --noproxy '*' -s "$URL/shop/item?id=7"
  eventually workers_in sleep 1
  assert_equal "$(pool "$REQUESTS")" "GET /shop/item?id=*** $WEB_ROOT/index.php"
  assert_matches "$(pool 'map(select(.request))[0] | [.frames[] | '"$NO_CANCEL"' | .function // "?"]
    | reverse | join(" ")')" '^_start .* ap_run_handler .* main\(\)( .*)? nap( .*)? sleep .*nanosleep( \?)*$'
}

@test "a dump of PHP's built-in server shows its request" {
  local port
  port=$(free_port)
  start "${WITH_PHP[@]}" php -n -S "127.0.0.1:$port" -t "$SITE"
  MASTER=$PID
  eventually curl --noproxy '*' -fso /dev/null "http://127.0.0.1:$port/quick"
  start curl --noproxy '*' -s "http://127.0.0.1:$port/shop/item?id=7"
  eventually workers_in sleep 1
  assert_equal "$(pool "$REQUESTS")" "GET /shop/item?id=*** $SITE/index.php"
}
