#!/usr/bin/env bats
# The extension in a server: xhprof.auto_* settings, saved runs, and long-lived workers.
# shellcheck disable=SC2016,SC2034 # PHP's own variables, and those for lib/php

load lib/common
load lib/php

PAGE=$DATA/extension/site.php

setup() {
  common_setup
  mkdir runs
  SETTINGS=(-d extension=sqlite3 -d "extension=$BUILD/xhprof.so" -d xhprof.output_dir="$PWD/runs"
    -d error_log="$PWD/php.log" -d log_errors=1 -d display_errors=0)
}

# serve SETTING...: starts one PHP-FPM worker.
serve() {
  FPM_OPTIONS=("${SETTINGS[@]}" "${@/#/-d}")
  start_fpm 1
  # PHP would serve the page even if the extension failed to load.
  grep -q xhprof.so "/proc/$MASTER/maps"
}

# visit URI [VARIABLE=VALUE...]: prints the page's body.
visit() {
  fastcgi_request GET "$1" "$PAGE"
  "${REQUEST[@]:0:2}" "${@:2}" "${REQUEST[@]:2}" </dev/null | sed '1,/^\r$/d'
}

# run_page SETTING...: runs the page on the command line.
run_page() {
  php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 "${@/#/-d}" "$PAGE"
}

count_runs() {
  find runs -name '*.xhprof' | wc -l
}

# from_run FILTER: what a jq filter makes of the only run, as PHP's unserialize() reads it.
from_run() {
  php -n -r 'echo json_encode(unserialize(file_get_contents($argv[1])));' runs/*.xhprof | jq -rc "$1"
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
