#!/usr/bin/env bats
# xhstack push, against stand-ins for Pyroscope and XHGui.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # PHP and jq in quotes; bats's variables

load lib/common
load lib/push

setup() {
  common_setup
  start_server
  printf '%s\n' 'main;work 7' 'main;rest 3' >small.folded
}

# write_run FILE: a trace in which a function frees more memory than it takes.
write_run() {
  mkdir -p "$(dirname "$1")"
  php -n -r 'echo serialize([
    "main()" => ["ct" => 1, "wt" => 900, "cpu" => 500, "mu" => 100],
    "main()==>tidy" => ["ct" => 2, "wt" => 600, "cpu" => 400, "mu" => -4096],
    "tidy==>caf\xe9" => ["ct" => 1, "wt" => 100, "cpu" => 50, "mu" => 8]]);' >"$1"
  printf '{"method":"POST","path":"/cart","host":"shop.test","time":%s.25}' "$EPOCHSECONDS" >"$1.meta"
}

@test "samples reach Pyroscope with their labels, in a file that go tool pprof reads" {
  run -0 --separate-stderr xhstack push small.folded --pyroscope "$URL/" --service shop --label env=a=b
  assert_equal "$output" ''
  assert_equal "$stderr" "xhstack: sent 1 file to $URL"
  assert_equal "$(accepted '.[] | .target')" /push.v1.PusherService/Push
  assert_equal "$(accepted '.[].labels')" \
    '{"__name__":"wall","service_name":"shop","env":"a=b","hostname":"'"$HOSTNAME"'"}'
  assert_equal "$(pprof_total samples)" 10
  assert_matches "$(pprof -top)" ' 7[a-z]* +70.00% .* work'
  [[ -e small.folded ]]
}

@test "a trace goes to Pyroscope as an estimated tree that keeps its totals" {
  write_run a.shop.xhprof
  run -0 xhstack push a.shop.xhprof --pyroscope "$URL" --label-paths
  assert_contains "$output" 'changes in memory use are not sent'
  assert_equal "$(accepted '.[].types | join(" ")')" \
    'wall:wall:nanoseconds:wall:nanoseconds wall:cpu:nanoseconds:wall:nanoseconds'
  assert_equal "$(accepted '.[].labels.estimated')" true
  assert_equal "$(pprof_total wall) $(pprof_total cpu)" '900 500'
  assert_contains "$(pprof -top)" 'caf\xe9'
  assert_contains "$(pprof -tags)" /cart
}

@test "a sampled run goes to Pyroscope with its samples and its time" {
  run -0 xhstack push "$DATA/release-1/2.shop-sampled.xhprof" --pyroscope "$URL"
  assert_equal "$(pprof_total samples) $(pprof_total wall)" '16 81085'
}

@test "a trace goes to XHGui whole, with its request" {
  write_run a.shop.xhprof
  echo 's3 cr&t' >server/token
  XHSTACK_PUSH_TOKEN='s3 cr&t' run -0 xhstack push a.shop.xhprof --xhgui "$URL/gui" --label env=live
  assert_matches "$(accepted '.[].target')" '^/gui/run/import\?token='
  assert_equal "$(jq -c '.profile["main()==>tidy"]' server/*.json)" '{"ct":2,"wt":600,"cpu":400,"mu":-4096}'
  assert_equal "$(jq -c '.meta | [.url, .simple_url, .env, .SERVER.REQUEST_METHOD, .SERVER.SERVER_NAME,
    .request_ts_micro.usec]' server/*.json)" '["/cart","/cart",{"env":"live"},"POST","shop.test",250000]'
}

@test "push reads standard input, and sends samples to XHGui as a run" {
  run -0 xhstack push - --xhgui "$URL/run/import" --delete <small.folded
  assert_equal "$(accepted '.[].target')" /run/import
  assert_equal "$(jq '.profile["main==>work"].ct' server/*.json)" 7
}

@test "a profile with too many stacks for one request is split, and no stack is lost" {
  seq 33000 | awk '{ print "main;f" $1 % 200 ";g" int($1 / 200), 2 }' >wide.folded
  run -0 xhstack push wide.folded --pyroscope "$URL"
  assert_equal "$(accepted 'map(.stacks)')" '[16000,16000,1000]'
  assert_equal "$(accepted '[(map(.id), map(.start)) | unique | length]')" '[3,3]'
  assert_equal "$(pprof_total samples)" 66000
}

@test "a profile too large for one request is split, and sent within Pyroscope's rate limit" {
  seq 3000 | awk '{ printf "main;%02000d 1\n", $1 }' >large.folded
  run -0 xhstack push large.folded --pyroscope "$URL"
  assert_equal "$(accepted length)" 8
  assert_equal "$(accepted 'last.time - first.time > 1')" true
  assert_equal "$(pprof_total samples)" 3000
}

@test "a stack too deep for Pyroscope has its middle replaced by a mark" {
  { seq -s ';' -f 'f%g' 1500 | tr '\n' ' ' && echo 5; } >deep.folded
  run -0 xhstack push deep.folded --pyroscope "$URL"
  assert_contains "$output" 'deeper ones lose their middle'
  pprof -traces >traces
  assert_matches "$(<traces)" $'5 +f1500\n.*f1002\n +\\[frames left out\\]\n +f500\n.* f1\n'
}

@test "an old profile is sent with the current time, unless --keep-time is given" {
  touch -d '2 hours ago' small.folded
  run -1 xhstack push small.folded --pyroscope "$URL" --keep-time --delete
  assert_contains "$output" 'it answered 400: outside of ingestion window'
  run -0 xhstack push small.folded --pyroscope "$URL"
  assert_contains "$output" 'sent as of now'
  touch -d "@$((EPOCHSECONDS - 600))" small.folded
  run -0 xhstack push small.folded --pyroscope "$URL"
  assert_equal "$(accepted 'last.start | round')" "$(stat -c %Y small.folded)"
}

@test "labels that Pyroscope would refuse are wrong usage" {
  local label many
  for label in novalue =x a-b=x 1a=x __name__=x service_name=x a= $'a=\xff'; do
    run -2 xhstack push small.folded --pyroscope "$URL" --label "$label"
  done
  run -2 xhstack push small.folded --pyroscope "$URL" --label a=1 --label a=2
  many=(--label=l{1..28}"=x")
  run -2 xhstack push small.folded --pyroscope "$URL" "${many[@]}" --label one=more
  assert_contains "$output" 'there are 29 labels, and Pyroscope has room for 28'
  assert_equal "$(requests length)" 0
  run -0 xhstack push small.folded --pyroscope "$URL" "${many[@]}"
}

@test "push needs files and exactly one server" {
  run -2 xhstack push small.folded
  run -2 xhstack push --xhgui "$URL"
  run -2 xhstack push small.folded --xhgui "$URL" --pyroscope "$URL"
  run -1 xhstack push missing.folded --xhgui "$URL"
  assert_contains "$output" 'missing.folded: No such file'
  run -1 xhstack push small.folded --xhgui "file://$PWD/small.folded"
  assert_contains "$output" 'write it as http://HOST'
}

@test "errors, a dropped connection and a stall are retried, with the same bytes and longer waits" {
  plan 500 drop 503 stall
  run -0 xhstack push small.folded --pyroscope "$URL" --timeout 2
  assert_equal "$(requests 'map(.status)[:5]')" '[500,0,503,0,200]'
  assert_equal "$(requests 'map(.digest) | unique | length')" 1
  assert_equal "$(requests '[.[1].time - .[0].time >= 0.25, .[3].time - .[2].time >= 1]')" '[true,true]'
}

@test "push waits as long as Retry-After asks, but gives up if that is very long" {
  plan '429 2'
  run -0 xhstack push small.folded --pyroscope "$URL"
  assert_equal "$(requests '.[1].time - .[0].time >= 2')" true
  plan '429 1200'
  run -1 xhstack push small.folded small.folded --pyroscope "$URL"
  assert_contains "$output" 'asks for a pause of 20 minutes'
  assert_equal "$(requests length)" 3
}

@test "--delete removes a folder's runs, and leaves its other files" {
  write_run runs/a.shop.xhprof
  write_run runs/b.shop.xhprof
  echo half >runs/.c.tmp
  echo 'Not a profile.' >runs/README
  run -0 xhstack push runs --delete --xhgui "$URL"
  assert_contains "$output" 'sent 2 files'
  assert_equal "$(LC_ALL=C ls -A runs)" $'.c.tmp\nREADME'
  mkdir empty
  run -0 xhstack push empty --delete --xhgui "$URL"
}

@test "--delete keeps what was damaged or refused, and goes on to the rest" {
  for name in a b c d; do write_run "runs/$name.x.xhprof"; done
  truncate -s 100 runs/a.x.xhprof
  plan 400 401
  run -1 xhstack push runs --delete --xhgui "$URL"
  assert_contains "$output" 'sent 1 of 4 files'
  assert_equal "$(echo runs/*)" "$(echo runs/{a,b,c}.x.xhprof{,.meta})"
}

@test "--delete keeps a file of which only a part was accepted" {
  plan ok 400
  run -1 xhstack push small.folded --delete --pyroscope "$URL" --max-stacks 1
  assert_contains "$output" 'took only 1 of its 2 parts'
  [[ -e small.folded ]]
}

@test "--delete keeps a file that grew while it was sent" {
  echo 503 >server/mode
  start xhstack push small.folded --delete --pyroscope "$URL" --retries 99
  eventually test -s server/requests
  echo 'main;more 1' >>small.folded
  rm server/mode
  assert_exits 1 "$PID"
  assert_contains "$(<"$LOG")" 'not deleted, as it changed'
  [[ -e small.folded ]]
}

@test "push treats a login page or a redirect as a failure, and keeps the file" {
  for server in --pyroscope --xhgui; do
    plan page redirect
    run -1 xhstack push small.folded --delete "$server" "$URL"
    assert_contains "$output" 'without confirming'
    XHSTACK_PUSH_TOKEN=secret run -1 xhstack push small.folded --delete "$server" "$URL"
    assert_contains "$output" 'a redirect, which is never followed'
  done
  assert_equal "$(requests length)" 4
  [[ -e small.folded ]]
}

@test "a server that is down or denies everything isn't tried for each file" {
  for name in {a..f}; do write_run "runs/$name.x.xhprof"; done
  echo 401 >server/mode
  run -1 xhstack push runs --delete --pyroscope "$URL"
  assert_equal "$(requests length)" 3
  stop_server
  run -1 xhstack push runs --delete --pyroscope "$URL" --retries 1
  assert_contains "$output" 'Connection refused (tried 2 times)'
  assert_equal "$(grep -c 'cannot send' <<<"$output")" 1
  assert_contains "$output" 'sent 0 of 6 files'
  assert_equal "$(echo runs/*.xhprof | wc -w)" 6
}

@test "push --delete refuses a folder that another process has locked" {
  write_run runs/a.x.xhprof
  run -1 flock runs xhstack push runs --delete --xhgui "$URL"
  assert_contains "$output" 'another process has locked it'
  assert_equal "$(requests length)" 0
}

@test "push takes credentials from the environment, a file or the URL" {
  echo "Basic $(printf 'ann:pa/ss' | base64)" >server/authorization
  run -1 xhstack push small.folded --pyroscope "$URL"
  assert_contains "$output" 'access denied; check the credentials'
  XHSTACK_PUSH_USER=ann XHSTACK_PUSH_PASSWORD=pa/ss run -0 xhstack push small.folded --pyroscope "$URL"
  run -0 xhstack push small.folded --pyroscope "http://ann:pa%2Fss@127.0.0.1:$PORT"
  printf '\xef\xbb\xbf# Ours\r\nXHSTACK_PUSH_USER = ann\r\n\r\nexport XHSTACK_PUSH_PASSWORD="pa/ss"\r\nXHSTACK_PUSH_TENANT=t1' >login
  XHSTACK_PUSH_USER=bob run -0 xhstack push small.folded --pyroscope "$URL" --credentials login
  assert_equal "$(requests 'last.headers["x-scope-orgid"]')" t1
  echo 'XHSTACK_PUSH_PASSWORD=pa/ss # ours' >login
  run -1 xhstack push small.folded --pyroscope "$URL" --credentials login
  assert_contains "$output" "login, line 1: the '#' in XHSTACK_PUSH_PASSWORD may begin a comment"
  echo 'Bearer abc' >server/authorization
  XHSTACK_PUSH_TOKEN=abc run -0 xhstack push small.folded --pyroscope "$URL"
}

@test "no message shows a credential, even where the server repeats it" {
  echo echo >server/mode
  echo hunter2 >bare
  refused() {
    run -1 xhstack push small.folded "$@"
    assert_lacks "$output" hunter2
    echo "$output" >>messages
  }
  refused --xhgui "http://ann:hunter2@127.0.0.1:$PORT/?token=hunter2x"
  XHSTACK_PUSH_TOKEN='hunter2 &' refused --xhgui "$URL"
  XHSTACK_PUSH_TOKEN=hunter2 refused --pyroscope "$URL"
  XHSTACK_PUSH_TOKEN=$'hunter2\nX: y' refused --pyroscope "$URL"
  refused --xhgui "ann:hunter2@127.0.0.1:$PORT"
  refused --xhgui "$URL/hunter2@127.0.0.1:$PORT"
  refused --xhgui "http://ann:x@127.0.0.1:$PORT/hunter2@127.0.0.1:$PORT"
  refused --xhgui "$URL" --credentials bare
  assert_equal "$(requests length)" 3
  assert_contains "$(<messages)" '/run/import?token=*** Basic ***'
  assert_contains "$(<messages)" 'bare, line 1: expected NAME=VALUE'
}

@test "push verifies a TLS certificate's authority and its host name" {
  local name
  for name in IP:127.0.0.1 DNS:other.test; do
    stop_server
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
      -addext "subjectAltName=$name" -keyout key.pem -out ca.pem 2>/dev/null
    cat ca.pem key.pem >server.pem
    start_server 0 server.pem
    run -1 xhstack push small.folded --pyroscope "$URL"
    assert_contains "$output" --ca-file
    run xhstack push small.folded --pyroscope "$URL" --ca-file ca.pem
    assert_equal "$status" "$([[ $name == IP:* ]] && echo 0 || echo 1)"
  done
  assert_equal "$(requests length)" 1
}

@test "xhstack doesn't load libcurl when it starts" {
  run -0 ldd "$BUILD/xhstack"
  assert_lacks "$output" libcurl
}

@test "runs that share a millisecond all stay in Pyroscope, be they new or old" {
  mkdir runs
  for i in {1..40}; do cp small.folded "runs/$i.folded"; done
  touch -d "@$((EPOCHSECONDS - 60))" runs/*
  touch -d '2 hours ago' runs/1?.folded
  run -0 xhstack push runs --delete --pyroscope "$URL"
  assert_equal "$(pprof_total samples)" 400
}

@test "labels go among XHGui's SERVER values, and replace none of the request's" {
  write_run a.shop.xhprof
  run -0 xhstack push a.shop.xhprof --xhgui "$URL" --label env=live --label REQUEST_TIME=x
  assert_equal "$(jq -c '.meta.SERVER | [.env, .LABEL_REQUEST_TIME, (.REQUEST_TIME | type)]' server/*.json)" \
    '["live","x","number"]'
}

@test "the server's own words for a 401 are passed on, and a 413 names the limit" {
  plan 401 413
  run -1 xhstack push small.folded small.folded --xhgui "$URL"
  assert_matches "$output" '401.*it says: as planned.*413.*client_max_body_size'
}

@test "files that always get a 500 don't keep the rest of a folder from being sent" {
  mkdir runs
  for i in {1..6}; do cp small.folded "runs/$i.folded"; done
  plan poison poison poison poison
  run -1 xhstack push runs --delete --pyroscope "$URL" --retries 0
  assert_equal "$(echo runs/*)" "$(echo runs/{1..4}.folded)"
}

@test "runs that share a millisecond all stay in Pyroscope when a timer sends them in turns" {
  mkdir runs
  python3 -c 'import os; os.setxattr("runs", "user.probe", b"")' ||
    skip 'this file system has no extended attributes'
  local time=$((EPOCHSECONDS - 60))
  for _ in 1 2 3; do
    for i in 1 2 3; do cp small.folded "runs/$i.folded"; done
    touch -d "@$time" runs/*
    run -0 xhstack push runs --delete --pyroscope "$URL"
  done
  assert_equal "$(pprof_total samples)" 90
  rmdir runs
}

@test "--delete neither sends nor deletes a folder's exports and slow log" {
  mkdir runs
  cp small.folded "$DATA/formats/tools/slow-log.txt" runs
  xhstack convert small.folded -o runs/all.callgrind
  xhstack convert small.folded -o runs/all.speedscope.json
  run -0 xhstack push runs --delete --pyroscope "$URL"
  run -0 xhstack push runs --delete --pyroscope "$URL"
  assert_equal "$(pprof_total samples)" 10
  assert_equal "$(echo runs/*)" 'runs/all.callgrind runs/all.speedscope.json runs/slow-log.txt'
}
