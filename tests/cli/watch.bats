#!/usr/bin/env bats
# xhstack watch. On a busy machine a target may really stall, so most tests pick their own stall out
# of the lines.
# shellcheck disable=SC2016,SC2154 # inner shells' variables, and those that bats sets

load lib/common
load lib/php

SLOW_SITE=$DATA/watch/site.php

# start_watch OPTION...: as `start`, with its lines in the file `lines` and its messages in `said`.
start_watch() {
  start sh -c 'exec xhstack watch -o stalls "$@" >lines 2>said' - "$@"
  WATCH=$PID
  eventually grep -qs 'watching for stalls' said
}

end_watch() {
  PID=$WATCH end_with TERM "$@"
}

watch_redis() {
  start_redis --enable-debug-command yes
  REDIS=$PID
  start_watch -p "$REDIS" --slower-than 200ms "$@"
}

watch_pool() {
  start_fpm 3 "${POOL_SETTINGS[@]}"
  start_watch -p "$MASTER" --children --slower-than 500ms "$@"
}

redis() {
  redis-cli -s "$REDIS_SOCKET" "$@" >/dev/null
}

# await_line PATTERN: sets LINE to the first line that matches, and FILE to the profile it names.
await_line() {
  eventually grep -Eq "$1" lines || { cat lines said >&2 && return 1; }
  LINE=$(grep -Em 1 "$1" lines)
  FILE=$(grep -o 'stalls/stall-[^ ]*\.pb\.gz' <<<"$LINE" || true)
}

# Stalls Redis until a line says so, since a watch that gets no CPU can miss a whole stall.
stall_until_seen() {
  stall_is_seen() { redis debug sleep 0.6 && grep -q debugCommand lines; }
  eventually stall_is_seen
  await_line debugCommand
}

has_lines() {
  (($(grep -Ec "$2" lines) >= $1))
}

# longest_stall FILTER: what a jq filter makes of the longest stall that `report` finds in $FILE.
longest_stall() {
  jq_of -r ".stalls | max_by(.seconds) | $1" xhstack report "$FILE" --stalls 200ms --format json
}

@test "watch saves a stall in Redis from its beginning, with a dump, and says why" {
  watch_redis
  redis debug sleep 1
  await_line 'stalled for .*debugCommand'
  assert_matches "$LINE" "^[0-9:]{8} redis-[a-z-]+ $REDIS stalled for [0-9.]+ m?s: .* in [a-z_]*sleep"
  assert_contains "$(longest_stall '.frames | join(" ")')" debugCommand
  assert_between "$(longest_stall '.seconds * 1000 | round')" 800 2000
  assert_contains "$(xhstack report "$FILE" --chains --thread redis-server)" epoll_wait
  assert_contains "$(<"${FILE%.pb.gz}.dump.txt")" debugCommand
  end_watch
  assert_equal "$(grep -c debugCommand lines)" 1
}

@test "watch --format json gives a stall's time, length, chain and files" {
  watch_redis --format json
  local before=$EPOCHSECONDS
  redis debug sleep 1
  await_line debugCommand
  assert_equal "$(jq -c '[.pid, .tid, .outcome]' <<<"$LINE")" "[$REDIS,$REDIS,\"ended\"]"
  assert_between "$(jq '.time | floor' <<<"$LINE")" $((before - 1)) "$EPOCHSECONDS"
  assert_between "$(jq '.seconds * 1000 | round' <<<"$LINE")" 800 3000
  [[ -s $(jq -r .file <<<"$LINE") && -s $(jq -r .dump <<<"$LINE") ]]
}

@test "watch saves nothing of a server that waits for work, and ends after -d" {
  start_redis
  run -0 --separate-stderr xhstack watch -p "$PID" --slower-than 1s -o stalls -d 2500ms
  assert_equal "$output$(ls -A stalls)" ''
  assert_contains "$stderr" '0 stalls in '
}

@test "watch names the lock that a slow request waited for, and its holder, but no query values" {
  watch_pool
  send GET '/checkout?card=secret' "$SLOW_SITE"
  eventually test -e locked
  send GET '/cart?token=secret' "$SLOW_SITE"
  await_line 'GET /cart.* so far'
  touch release
  await_line 'GET /cart.* took'
  assert_matches "$LINE" ' s in flock on [^ ]*cache.lock, held by worker [0-9]+ serving /checkout'
  assert_contains "$(<"${FILE%.pb.gz}.dump.txt")" 'token=***'
  end_watch
  assert_lacks "$(cat lines stalls/*.txt && zcat stalls/*.pb.gz | strings)" secret
  assert_equal "$(grep 'GET /cart' lines | grep -o 'stall-.*' | sort -u | wc -l)" 1
}

@test "watch blames the longest part of a slow request, and keeps the part before it" {
  watch_pool --frames php
  fetch /quick "$SLOW_SITE"
  fetch /report "$SLOW_SITE"
  await_line 'GET /report took'
  assert_matches "$LINE" 'took [0-9.]+ s: [0-9.]+ m?s in usleep, under build_report'
  assert_contains "$(xhstack report "$FILE" --chains)" warm_up
  assert_lacks "$(<lines)" /quick
}

@test "a slow request among quick ones is saved from the start that PHP noted" {
  watch_pool --format json
  for _ in {1..30}; do fetch /quick "$SLOW_SITE"; done
  fetch /timed "$SLOW_SITE"
  await_line '"/timed"|GET /timed'
  end_watch
  # The request may be seen late on a busy machine, but never before it began.
  jq -e --argjson began "$(<began)" '.time > $began - 0.002 and .time < $began + 0.3 and
    (.frames | index("build_report"))' <<<"$LINE"
}

@test "watch reports a stall while it lasts, and keeps what it saw of a worker that is killed" {
  watch_pool
  send GET /hang "$SLOW_SITE"
  await_line 'GET /hang has taken .* so far'
  assert_contains "$(xhstack report "$FILE" --chains)" hang
  local marks=(hung.*)
  kill -KILL "${marks[0]#hung.}"
  await_line 'GET /hang .*until its process ended'
  assert_contains "$(xhstack report "$FILE" --chains)" hang
}

@test "watch saves a stall that is going on when it is ended" {
  watch_redis
  start redis-cli -s "$REDIS_SOCKET" debug sleep 600
  await_line 'so far.*debugCommand'
  rm -r stalls
  end_watch
  assert_contains "$(xhstack report stalls --chains 2>/dev/null)" debugCommand
}

# The ring is first trimmed about 13 seconds after the start, so these sleeps are the test's subject.
@test "watch counts one long wait as one stall, though it drops old samples meanwhile" {
  start flock lock sh -c 'touch locked; sleep 600'
  eventually test -e locked
  start sh -c 'until [ -e go ]; do sleep 0.1; done; exec flock lock true'
  start_watch -p "$PID" --slower-than 500ms
  sleep 11
  touch go
  await_line 'so far: .* in flock on .*/lock, held by process'
  sleep 2
  end_watch
  assert_equal "$(grep 'in flock' lines | grep -o 'stall-.*' | sort -u | wc -l)" 1
}

@test "watch follows workers that are replaced" {
  POOL_SETTINGS=('pm.max_requests = 1')
  watch_pool
  for _ in 1 2 3 4 5 6; do fetch /quick "$SLOW_SITE"; done
  fetch /report "$SLOW_SITE"
  await_line 'GET /report .*build_report'
}

@test "watch follows a server that restarts" {
  watch_redis
  kill -KILL "$REDIS"
  eventually grep -q 'waiting for it to start again' said
  start_redis --enable-debug-command yes
  eventually grep -q "now sampling process $PID" said
  redis debug sleep 0.6
  await_line " $PID stalled for .*debugCommand"
}

@test "watch counts the stalls that it skips past --max-saves" {
  watch_redis --max-saves 1
  redis debug sleep 0.6
  await_line 'stalled for'
  redis debug sleep 0.6
  eventually grep -q 'skipped' said
  end_watch
  assert_matches "$(tail -n 1 said)" '[0-9]+ stalls in .*; [0-9]+ skipped, past --max-saves'
  assert_equal "$(find stalls -name '*.pb.gz' | wc -l)" 1
}

@test "watch deletes the oldest stalls past --max-disk, and no other file" {
  mkdir stalls
  local old=stalls/stall-20200101T000000.000Z-1 newer=stalls/stall-20210101T000000.000Z-1
  truncate -s 600K $old.dump.txt $newer.pb.gz stalls/mine.pb.gz $old-keep.pb.gz
  touch $old.pb.gz
  watch_redis --max-disk 1
  stall_until_seen
  end_watch
  [[ -s $FILE && -e $newer.pb.gz && -e stalls/mine.pb.gz && ! -e $old.pb.gz && ! -e $old.dump.txt ]]
  [[ -e $old-keep.pb.gz ]]
  assert_contains "$(<said)" '1 deleted, past --max-disk'
}

@test "a dump whose profile was moved away doesn't take the next stall's profile with it" {
  mkdir stalls
  local old=stalls/stall-20200101T000000.000Z-1 newer=stalls/stall-20210101T000000.000Z-1
  truncate -s 600K $old.dump.txt $newer.pb.gz
  watch_redis --max-disk 1
  stall_until_seen
  end_watch
  [[ ! -e $old.dump.txt && -e $newer.pb.gz ]]
}

@test "watch replaces a link at a stall's name, and leaves alone what it points to" {
  watch_pool
  send GET /checkout "$SLOW_SITE"
  await_line 'GET /checkout.* so far'
  echo precious >precious
  ln -sf "$PWD/precious" "$FILE"
  touch release
  await_line 'GET /checkout took'
  assert_equal "$(<precious)" precious
  [[ -s $FILE && ! -L $FILE ]]
}

@test "when watch can't write, it warns once, still prints its lines, and saves again later" {
  watch_redis
  rmdir stalls
  touch stalls
  for count in 1 2; do
    redis debug sleep 0.6
    eventually has_lines "$count" 'debugCommand.*not saved'
  done
  assert_equal "$(grep -c 'cannot write .*still watching' said)" 1
  rm stalls
  redis debug sleep 0.6
  await_line 'debugCommand.*pb.gz'
  end_watch 1
  assert_contains "$(<said)" 'could not be written'
}

@test "a full disk costs watch a warning, and leaves no partial file" {
  unshare -Urm true 2>/dev/null || skip 'needs a mount namespace, for a small disk'
  mkdir stalls
  start unshare -Urm sh -c 'mount -t tmpfs -o size=4k none stalls && echo x >stalls/filler || exit
    "$0" --port 0 --unixsocket redis.sock --save "" --enable-debug-command yes &
    until redis-cli -s redis.sock ping; do sleep 0.02; done
    exec xhstack watch -p $! --slower-than 200ms -o stalls >lines 2>said' "$ROOT/scripts/redis-server"
  eventually grep -qs 'watching for stalls' said
  REDIS_SOCKET=redis.sock redis debug sleep 0.6
  await_line 'debugCommand.*not saved'
  assert_contains "$(<said)" 'No space left on device; still watching'
  assert_equal "$(ls -A "/proc/$PID/cwd/stalls")" filler
}

@test "watch explains wrong usage, and a folder that it can't use" {
  run -2 xhstack watch --slower-than 1s -o stalls
  assert_contains "$output" 'no process given'
  start_redis
  run -2 xhstack watch -p "$PID" -o stalls
  assert_contains "$output" '--slower-than 200ms'
  run -2 xhstack watch -p "$PID" --slower-than 1s
  assert_contains "$output" '-o FOLDER'
  run -2 xhstack watch -p "$PID" --slower-than 0 -o stalls
  run -2 xhstack watch -p "$PID" --slower-than 100ms -r 10 -o stalls
  assert_contains "$output" 'give -r 50'
  touch file
  run -1 xhstack watch -p "$PID" --slower-than 1s -o file
  assert_contains "$output" 'cannot save stalls in file: Not a directory'
}

@test "the command in the example systemd unit for watch works" {
  start_fpm 1
  echo "$MASTER" >app.pid
  sed -e 's|/run/php/[^ ]*|app.pid|; s|/var/lib/xhstack/%i|stalls|; s/^ExecStart=/exec >lines 2>said /' \
    -e 's/^OPTIONS=\(.*\)/OPTIONS="\1"/' "$ROOT/contrib/systemd/watch.conf" \
    <(grep ^ExecStart= "$ROOT/contrib/systemd/xhstack-watch@.service") >unit.sh
  start sh unit.sh
  eventually grep -qs 'watching for stalls' said
  send GET /hang "$SLOW_SITE"
  await_line 'GET /hang .*pb.gz'
}
