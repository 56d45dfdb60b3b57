#!/usr/bin/env bats
# xhstack record --pyroscope, against a stand-in.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # jq and shell code in quotes; bats's variables

load lib/common
load lib/push

setup() {
  common_setup
  start_server
  start_sleeper 600
  TARGET=$PID
}

# start_sleeper SECONDS: starts `sleep`. It runs in this test's folder, so xhstack can't take another
# test's `sleep` for its restart.
start_sleeper() {
  start sleep "$1"
  eventually grep -qx sleep "/proc/$PID/comm"
}

start_stream() {
  start xhstack record --pyroscope "$URL" --send-every 0.1 "$@"
  STREAM=$PID STREAM_LOG=$LOG
  eventually says 'sending to'
}

says() {
  grep -q "$1" "$STREAM_LOG"
}

# end_stream [STATUS]: ends the recorder, which must exit with STATUS (0 unless given). Sets SAMPLES,
# DELIVERED and DROPPED from its summary, and checks them against what the server received.
end_stream() {
  cat "$STREAM_LOG"
  PID=$STREAM end_with TERM "${1:-0}"
  read -r SAMPLES DELIVERED DROPPED < <(tr -d , <"$STREAM_LOG" |
    sed -n 's/^xhstack: \([0-9]*\) samples\?: \([0-9]*\) delivered \([0-9]*\) dropped.*/\1 \2 \3/p')
  ((SAMPLES > 0))
  assert_equal "$((DELIVERED + DROPPED))" "$SAMPLES"
  assert_equal "$(accepted 'map(.total) | add // 0')" "$DELIVERED"
}

end_process() {
  kill "$1"
  wait "$1" || true # how a target takes the signal is not what is tested
}

@test "record --pyroscope sends at intervals, and sends the rest when it is told to end" {
  start_stream -p "$TARGET" --label zone=a
  eventually has_accepted 3
  end_stream
  assert_equal "$DROPPED" 0
  assert_equal "$(pprof_total samples)" "$SAMPLES"
  assert_contains "$(pprof -top)" nanosleep
  assert_equal "$(accepted 'map(.labels | [.service_name, .zone]) | unique')" '[["sleep","a"]]'
  assert_equal "$(accepted 'first.types | join(" ")')" \
    'wall:samples:count:wall:nanoseconds wall:wall:nanoseconds:wall:nanoseconds'
}

@test "-n and -d end record --pyroscope, and each sample is sent as one period of time" {
  run -0 xhstack record -p "$TARGET" --pyroscope "$URL" -n 20 -r 200
  assert_equal "$(pprof_total samples) $(pprof_total wall)" '20 100000'
  run -0 xhstack record -p "$TARGET" --pyroscope "$URL" -d 0.2
  assert_equal "$(accepted length)" 2
}

@test "CPU samples are sent with Pyroscope's own profile type for CPU time" {
  start bash -c 'while :; do :; done'
  start_stream -p "$PID" --mode cpu
  eventually has_accepted 1
  end_stream
  assert_equal "$(accepted 'first.types[1]')" process_cpu:cpu:nanoseconds:cpu:nanoseconds
}

@test "record --pyroscope with a command ends when the command does, with its exit status" {
  run -7 xhstack record --pyroscope "$URL" --service job -- bash -c 'sleep 0.5; exit 7'
  assert_equal "$(accepted 'map(.labels.service_name) | unique')" '["job"]'
}

@test "what was sampled while the server was down is sent once it is back" {
  stop_server
  start_stream -p "$TARGET"
  eventually says 'Connection refused; profiles wait'
  echo "$EPOCHREALTIME" >outage-ends
  plan drop 503
  start_server "$PORT"
  eventually says 'accepts profiles again'
  end_stream
  assert_equal "$DROPPED" 0
  assert_equal "$(accepted "first.start < $(<outage-ends)")" true
}

@test "sampling goes on while the server stalls, and a full queue's losses are counted" {
  echo stall >server/mode
  start_stream -p "$TARGET" --queue-size 0.002 --timeout 600
  eventually says 'dropped .* the queue is full'
  end_stream 1
  assert_equal "$DELIVERED $(requests length)" '0 1'
}

@test "a profile that the server refuses is counted as dropped, and later ones are still sent" {
  plan 400
  start_stream -p "$TARGET"
  eventually has_accepted 1
  end_stream 1
  says 'dropped .*: it answered 400: as planned'
  ((DROPPED > 0))
}

@test "record --pyroscope follows a restarted target, but no process that only looks like it" {
  start_sleeper 600 # the same command, but older than the recording
  sleep 0.02        # start times come in hundredths of a second
  start_stream -p "$TARGET"
  end_process "$TARGET"
  eventually says "process $TARGET has ended"
  start_sleeper 601
  mkdir elsewhere
  start env -C elsewhere sleep 600
  cp "$(command -v sleep)" elsewhere
  start env PATH="$PWD/elsewhere" sleep 600
  sleep 0.02
  for _ in 1 2; do
    start_sleeper 600
    eventually says "now sampling process $PID\$"
    eventually has_accepted "$(($(accepted length) + 2))"
    end_process "$PID"
  done
  end_stream
  assert_equal "$(grep -c 'now sampling' "$STREAM_LOG")" 2
}

@test "the same command in another container, or of another user, is not taken for a restart" {
  needs_root 'to make a namespace and to change user'
  start_stream -p "$TARGET"
  end_process "$TARGET"
  start unshare --pid --fork --kill-child sleep 600
  eventually grep -q . "/proc/$PID/task/$PID/children"
  start setpriv --reuid 65534 sleep 600
  sleep 0.02
  start_sleeper 600
  eventually says 'now sampling'
  says "now sampling process $PID\$"
  eventually has_accepted 1
  end_stream
}

@test "record --pyroscope follows a restarted Redis, although Redis changes its process title" {
  start_redis
  TARGET=$PID
  start_stream -p "$TARGET"
  end_process "$TARGET"
  start_redis
  eventually says "now sampling process $PID\$"
  eventually has_accepted 1
  end_stream
}

@test "--pid-file follows whichever process the file names, unless the file is stale" {
  echo "$TARGET" >app.pid
  touch -d '1 minute ago' app.pid
  start_stream --pid-file app.pid
  says 'app.pid names no running process yet'
  touch app.pid
  eventually says "now sampling process $TARGET\$"
  eventually has_accepted 1
  end_process "$TARGET"
  start_sleeper 601
  echo "$PID" >app.pid
  eventually says "now sampling process $PID\$"
  end_stream
}

@test "record's options for sending need --pyroscope, which rules out -o and needs a valid URL" {
  run -2 xhstack record -p "$TARGET" --label a=b
  assert_contains "$output" '--label goes with --pyroscope URL'
  run -2 xhstack record -p "$TARGET" --pyroscope "$URL" -o out.folded
  run -1 xhstack record --pyroscope nonsense -- touch ran
  [[ ! -e ran ]]
}

# start_unit UNIT SETTINGS: runs an example unit's command, pointed at this test's files and server.
start_unit() {
  sed -e "s|http://localhost:[0-9]*|$URL|; s|/run/php/[^ ]*|app.pid|; s|/var/spool/xhprof|runs|" \
    -e 's/^OPTIONS=\(.*\)/OPTIONS="\1"/; s/%i/unit/; s/^ExecStart=/exec /' \
    "$ROOT/contrib/systemd/$2" <(grep ^ExecStart= "$ROOT/contrib/systemd/$1") >unit.sh
  start sh unit.sh
}

@test "the commands in the example systemd units work" {
  mkdir runs
  echo 'main;work 1' >runs/a.folded
  start_unit xhstack-push.service push.conf
  wait "$PID"
  assert_equal "$(jq -r .meta.SERVER.SERVER_NAME server/*.json)$(ls runs)" shop

  start_ready php -n -r 'echo "ready\n"; for ($end = time() + 600; time() < $end;);'
  echo "$PID" >app.pid
  start_unit xhstack-record@.service record.conf
  eventually has_accepted 2
  assert_equal "$(accepted 'last.labels | [.service_name, .env]')" '["unit","production"]'
  end_with TERM
}

@test "a profile that always gets a 500 is dropped, and doesn't hold up the others" {
  plan poison
  start_stream -p "$TARGET"
  eventually says 'keeps failing on their profile'
  end_stream 1
  ((DELIVERED > 0 && DROPPED > 0))
}
