# For the tests that send profiles to a stand-in server.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY XHSTACK_PUSH_{USER,PASSWORD,TOKEN,TENANT}

# start_server [PORT [CERTIFICATE]]: sets URL and PORT. Its files are in ./server.
start_server() {
  mkdir -p server
  rm -f server/stop
  touch server/requests
  start_ready php -d memory_limit=1G -d opcache.enable=0 "$DATA/push/stand-in.php" "$PWD/server" "$@"
  SERVER=$PID
  PORT=$(<server/port)
  URL=http${2:+s}://127.0.0.1:$PORT
}

stop_server() {
  touch server/stop
  wait "$SERVER"
}

# plan MISBEHAVIOUR...: how the server answers each of the next requests. stand-in.php has the list.
plan() {
  printf '%s\n' "$@" >server/plan
}

# requests FILTER: what a jq filter makes of the list of all requests.
requests() {
  jq -rcs "$1" server/requests
}

# accepted FILTER: the same, for those that were accepted.
accepted() {
  requests "map(select(.status == 200)) | $1"
}

has_accepted() {
  (($(accepted length) >= $1))
}

# pprof ARGUMENT...: runs `go tool pprof` on all that the stand-in for Pyroscope accepted.
pprof() {
  go tool pprof -symbolize=none "$@" server/*.pb.gz 2>&1
}

# pprof_total SAMPLE_TYPE: times are in microseconds.
pprof_total() {
  pprof -top -unit=us -sample_index="$1" | sed -n 's/.* of \([0-9]*\)\(us\)\? total$/\1/p'
}
