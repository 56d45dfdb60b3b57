#!/usr/bin/env bats
# The extension in a server: xhprof.auto_* settings, saved runs, and long-lived workers.
# shellcheck disable=SC2016,SC2034 # PHP's own variables, and those for lib/php

load lib/common
load lib/php
load lib/runs

# run_page SETTING...: runs the page on the command line.
run_page() {
  php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 "${@/#/-d}" "$PAGE"
}

@test "by default no request is profiled, not even one that carries an empty token" {
  serve
  assert_equal "$(visit / HTTP_X_XHPROF_TOKEN= HTTP_COOKIE=xhprof_token=)" served
  assert_equal "$(ls -A runs)" ''
}

@test "a request is saved under a name that xhprof_html lists, with its details beside it" {
  serve xhprof.auto_share=1 xhprof.auto_flags=6 xhprof.auto_namespace=shop
  assert_equal "$(visit $'/../a"\xff?password=secret&sleep=20000' HTTP_HOST=shop.test)" served

  assert_matches "$(ls -A runs)" $'^[0-9a-f]+\\.shop\\.xhprof\n[0-9a-f]+\\.shop\\.xhprof\\.meta$'
  assert_equal "$(from_run '.["work==>usleep"] | [.ct, .wt >= 20000, keys]')" \
    '[1,true,["cpu","ct","mu","pmu","wt"]]'
  assert_equal "$(from_run '.["main()==>work"].ct')" 1
  assert_equal "$(jq -c '[.method, .path, .host, .script, .duration_us >= 20000, now - .time < 600]' runs/*.meta)" \
    "[\"GET\",\"/../a\\\"�\",\"shop.test\",\"$PAGE\",true,true]"
  assert_contains "$(xhstack report runs --group-by host)" shop.test
}

@test "only the exact token, in a header or a cookie, gets a request profiled" {
  serve xhprof.auto_token=abab
  for guess in '' a ab ababab abaB; do
    visit / "HTTP_X_XHPROF_TOKEN=$guess" "HTTP_COOKIE=xhprof_token[]=abab"
  done
  assert_equal "$(count_runs)" 0
  visit / HTTP_X_XHPROF_TOKEN=abab
  visit / 'HTTP_COOKIE=a=b; xhprof_token=abab'
  assert_equal "$(count_runs)" 2
}

@test "the token gets a request profiled in PHP's built-in server" {
  start php -n "${SETTINGS[@]}" -d xhprof.auto_token=abab -S "127.0.0.1:$(free_port)" "$PAGE"
  eventually grep -q started "$LOG"
  url=$(grep -o 'http://[0-9.:]*' "$LOG")
  curl --noproxy '*' -fs "$url/plain"
  curl --noproxy '*' -fs -H 'X-Xhprof-Token: abab' -d a=b "$url/cart?id=1"
  eventually compgen -G 'runs/*.xhprof'
  assert_equal "$(jq -r '.method + " " + .path' runs/*.meta)" 'POST /cart'
}

@test "a request with the token is kept however short, and only its response names its run" {
  serve xhprof.auto_share=1 xhprof.auto_token=abab xhprof.auto_min_ms=600000
  assert_lacks "$(response / HTTP_X_XHPROF_TOKEN=wrong)" X-Xhprof
  id=$(response / HTTP_X_XHPROF_TOKEN=abab | sed -n 's/^X-Xhprof-Run: \(.*\)\r/\1/p')
  assert_lacks "$(response /)" X-Xhprof
  assert_equal "$(echo runs/*.xhprof)" "runs/$id.xhprof.xhprof"
}

@test "only a request with the token can ask for a trace while the rest are sampled" {
  serve xhprof.auto_share=1 xhprof.auto_token=abab xhprof.auto_mode=sample
  visit / HTTP_X_XHPROF_MODE=trace
  visit / HTTP_X_XHPROF_TOKEN=abab
  visit / HTTP_X_XHPROF_TOKEN=abab HTTP_X_XHPROF_MODE=nonsense
  visit / HTTP_X_XHPROF_TOKEN=abab HTTP_X_XHPROF_MODE=trace
  visit / 'HTTP_COOKIE=xhprof_token=abab; xhprof_mode=trace'
  assert_equal "$(from_meta .mode | xargs)" 'sample sample sample trace trace'
}

@test "a request that asks for a trace where PHP can't trace is sampled instead" {
  serve xhprof.auto_token=abab xhprof.auto_mode=sample xhprof.tracing=0
  visit / HTTP_X_XHPROF_TOKEN=abab HTTP_X_XHPROF_MODE=trace
  assert_equal "$(from_meta .mode)" '"sample"'
}

@test "a run's details hold the status, the peak memory, a fatal error, and the query's keys alone" {
  serve xhprof.auto_share=1 memory_limit=8M
  visit '/?status=404&a%20b=secret&list[secret]=1&list[]=2&secret&c2VjcmV0IQ=='
  visit '/?die'
  visit '/?user_error=handled'
  visit '/?user_error=fatal'
  assert_equal "$(from_meta '[.status, .fatal, .peak_memory > 4e6, .query_keys, .labels]')" \
    '[404,false,false,["status","a b","list"],{}]
[500,true,true,[],{}]
[200,false,false,["user_error"],{}]
[500,true,false,["user_error"],{}]'
}

@test "a request that dies at memory_limit leaves its allocations, and the worker goes on as it would have" {
  POOL=('php_admin_value[xhprof.auto_mode] = allocations' 'php_admin_value[xhprof.auto_oom_only] = 1')
  serve xhprof.auto_share=1 memory_limit=16M
  for _ in 1 2; do
    assert_contains "$(response '/?die')" 'Status: 500'
    assert_equal "$(visit /)" served
  done
  assert_equal "$(from_meta .mode | xargs)" 'allocations allocations'
  assert_equal "$(from_meta .pid | uniq)" "$(children_of "$MASTER" | xargs)"
  for file in runs/*.pb.gz; do
    assert_equal "$(xhstack report "$file" --lines --format json |
      jq -c '.lines[0] | [.line, .live.self > 11e6 and .live.self < 19e6]')" \
      "[$(grep -n hoard "$PAGE" | cut -d: -f1),true]"
  done
}

@test "Composer takes the extension for xhprof 2.3, and php --ri shows xhstack's own version" {
  echo '{"require": {"ext-xhprof": "^2.3"}, "repositories": [{"packagist.org": false}]}' >composer.json
  COMPOSER_HOME=$PWD COMPOSER_DISABLE_NETWORK=1 COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_ALLOW_XDEBUG=1 \
    php -d "extension=$BUILD/xhprof.so" /usr/bin/composer install --no-interaction
  version=$(xhstack --version)
  assert_contains "$(php -n "${SETTINGS[@]}" --ri xhprof)" "xhstack version => ${version##* }"
}

@test "auto_share profiles about that share of the requests" {
  serve xhprof.auto_share=0.25
  php -n "$DATA/extension/load.php" "$FPM_SOCKET" "$PAGE" 1000 ''
  assert_between "$(count_runs)" 160 340
}

@test "auto_min_ms keeps only the requests that took that long" {
  assert_equal "$(run_page xhprof.auto_min_ms=600000)" served
  assert_equal "$(count_runs)" 0
  serve xhprof.auto_share=1 xhprof.auto_min_ms=50
  visit '/?sleep=60000'
  assert_equal "$(count_runs)" 1
}

@test "a sampled request is saved as a run whose ct counts samples" {
  serve xhprof.auto_share=1 xhprof.auto_mode=sample xhprof.sampling_interval=10000
  visit '/?sleep=200000'
  assert_matches "$(ls runs/*.xhprof)" '\.xhprof-sampled\.xhprof$'
  assert_equal "$(from_run '[.["main()"].ct, (.["work==>usleep"] | .ct >= 10, .wt / .ct)]')" '[1,true,10000]'
  assert_equal "$(jq .sampling_interval_us runs/*.meta)" 10000
}

@test "the program's own run and the automatic one don't disturb each other" {
  serve xhprof.auto_share=1
  assert_matches "$(visit '/?own=trace')" '^work==>usleep main\(\)==>work '
  assert_equal "$(from_run '[.["work==>usleep"].ct, .["own_run==>work"].ct, (.["main()"] | keys)]')" \
    '[2,1,["ct","wt"]]'
}

@test "a request that runs out of memory is saved" {
  serve xhprof.auto_share=1 memory_limit=8M
  visit '/?die'
  assert_between "$(from_run '.["main()==>str_repeat"].ct')" 1000 10000
}

@test "a script can't change the folder that its automatic run is saved in" {
  mkdir elsewhere
  serve xhprof.auto_share=1
  visit "/?redirect=$PWD/elsewhere"
  assert_equal "$(count_runs) $(ls -A elsewhere)" '1 '
}

@test "preloaded code is traced, and preloading itself is not saved as a request" {
  serve xhprof.auto_share=1 zend_extension=opcache "opcache.preload=$DATA/extension/preload.php" \
    "opcache.preload_user=$(id -un)" opcache.jit=tracing opcache.jit_buffer_size=16M
  for _ in 1 2; do
    rm -f runs/*
    visit '/?preloaded'
    assert_equal "$(from_run '[.["main()==>Preloaded::run"].ct, (keys | map(select(endswith("==>getmypid"))) | length)]')" '[1,1]'
  done
}

@test "at output_limit, runs are dropped with one log line and every request is still served" {
  serve xhprof.auto_share=1 xhprof.output_limit=3K
  for _ in {1..20}; do
    assert_equal "$(visit /)" served
  done
  assert_between "$(cat runs/* | wc -c)" 2000 3072
  assert_matches "$(<php.log)" "^[^"$'\n'"]*cannot save a run in $PWD/runs: it would pass xhprof.output_limit[^"$'\n'"]*\$"
}

@test "a run that meets a missing folder or a file size limit is logged, and leaves no partial file" {
  assert_equal "$(run_page xhprof.output_dir=missing)" served
  assert_equal "$(run_page xhprof.output_dir=)" served
  assert_contains "$(<php.log)" "cannot save a run in $PWD/missing: No such file or directory"
  assert_contains "$(<php.log)" 'set xhprof.output_dir'

  output=$(prlimit --fsize=250 php -n "${SETTINGS[@]}" -d error_log= -d xhprof.auto_share=1 \
    -d xhprof.auto_flags=6 "$PAGE" 2>&1)
  assert_equal "$output" "served"$'\n'"xhprof: cannot save a run in $PWD/runs: File too large"
  assert_equal "$(ls -A runs)" ''
}

@test "a run that meets a full disk is logged, and leaves no partial file" {
  needs_root 'mounts a small file system'
  # The file system has room for the .meta file, but not for the run.
  run unshare --mount sh -c 'mount -t tmpfs -o size=4k none runs && "$@" && ls -A runs' sh \
    php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 "$PAGE"
  assert_equal "$status $output" '0 served'
  assert_contains "$(<php.log)" 'No space left on device'
}

@test "the extension refuses a setting's invalid value with a warning" {
  for setting in auto_share=2 auto_share=half auto_mode=fast auto_flags=8 auto_min_ms=-1 \
    auto_namespace=../a.b output_limit=lots; do
    assert_equal "$(run_page "xhprof.$setting")" served
    assert_contains "$(<php.log)" "xhprof.${setting%=*} must be"
  done
}

@test "a worker's memory and threads stay flat over thousands of requests" {
  serve xhprof.auto_share=1 xhprof.auto_min_ms=600000 xhprof.collect_additional_info=1 \
    zend_extension=opcache
  worker=$(($(children_of "$MASTER")))
  load_worker() {
    php -n "$DATA/extension/load.php" "$FPM_SOCKET" "$PAGE" "$1" own={trace,sample}{,'&abandon'} || return
    awk '/^RssAnon/ { print $2 }' "/proc/$worker/status"
  }
  before=$(load_worker 400)
  assert_between "$(load_worker 3000)" 1 $((before + 128))
  assert_equal "$(ls "/proc/$worker/task")" "$worker"
  assert_matches "$(visit '/?own=trace')" '^work==>usleep main\(\)==>work .*#SELECT \? '
}
