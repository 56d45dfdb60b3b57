# For the tests of the runs that the extension saves by itself, in the folder `runs`.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # PHP's own variables, and shared ones

PAGE=$DATA/extension/site.php

setup() {
  common_setup
  mkdir runs
  SETTINGS=(-d extension=sqlite3 -d extension=posix -d "extension=$BUILD/xhprof.so"
    -d xhprof.output_dir="$PWD/runs" -d error_log="$PWD/php.log" -d log_errors=1 -d display_errors=0)
}

# serve SETTING...: starts one PHP-FPM worker, with the pool's settings in POOL.
serve() {
  FPM_OPTIONS=("${SETTINGS[@]}" "${@/#/-d}")
  start_fpm 1 "${POOL[@]}"
  # PHP would serve the page even if the extension failed to load.
  grep -q xhprof.so "/proc/$MASTER/maps"
}

# response URI [VARIABLE=VALUE...]: prints the page's headers and body.
response() {
  fastcgi_request GET "$1" "$PAGE"
  "${REQUEST[@]:0:2}" "${@:2}" "${REQUEST[@]:2}" </dev/null
}

# visit URI [VARIABLE=VALUE...]: prints the page's body.
visit() {
  response "$@" | sed '1,/^\r$/d'
}

count_runs() {
  find runs -name '*.xhprof' | wc -l
}

# from_run FILTER: what a jq filter makes of each run, oldest first, as unserialize() reads it.
from_run() {
  php -n -r 'foreach (glob("runs/*.xhprof") as $run) echo json_encode(unserialize(file_get_contents($run)));' |
    jq -rc "$1"
}

# from_meta FILTER: the same for the .meta files.
from_meta() {
  jq -c "$1" runs/*.meta
}
