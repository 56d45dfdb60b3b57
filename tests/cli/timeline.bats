# When samples were taken: stalls, stretches, and the formats that keep time order.
load lib/common

# sampled_array FILE COUNT:CHAIN...: the extension's array, with a sample every 10 ms.
sampled_array() {
  printf '%s\n' "${@:2}" | jq -Rn '[inputs | split(":") | range(.[0] | tonumber) as $_ | .[1]]
    | to_entries | map({key: "\(1700000000 + (.key / 100 | floor)).\(100 + .key % 100 | tostring[1:])0000", value})
    | from_entries' >"$1"
}

spike() {
  sampled_array spike.json '50:main()==>poll' '30:main()==>serve==>slow' '40:main()==>poll' \
    '3:main()==>serve==>quick' '7:main()==>poll'
}

chains() { xhstack report "$@" --chains --format json | jq -r '[.chains[] | "\(.frames[-1])=\(.count)"] | join(" ")'; }
stalls() { xhstack report "$1" --stalls 100ms --format json | jq -c "[.stalls[] | $2]"; }

@test "a sampled array's stall has its time and its chain, also once it is saved as pprof" {
  spike
  xhstack convert spike.json -o spike.pb.gz
  for file in spike.json spike.pb.gz; do
    assert_equal "$(stalls $file '.start, .seconds, .frames')" '[0.5,0.3,["main()","serve","slow"]]'
  done
  run -0 xhstack report spike.pb.gz --stalls 0.1
  assert_contains "$output" 'slow < serve < main()'
}

@test "--since and --until pick a stretch, and its parts add up to the whole" {
  spike
  assert_equal "$(chains spike.json --since 0.45 --until 700ms)" 'slow=20 poll=5'
  assert_equal "$(chains spike.json --until 0.45)" 'poll=45'
  assert_equal "$(chains spike.json --since 700ms)" 'poll=47 slow=10 quick=3'
  run -1 xhstack report spike.json --since 5m
  assert_contains "$output" 'the profile lasts 1.300 s'
  run -2 xhstack report spike.json --since 2 --until 1
}

@test "diff compares a stretch of one profile with the rest of it" {
  spike
  run -0 xhstack diff spike.json --since 0.5 --until 0.8
  assert_contains "$output" slow
}

@test "a profile without times is refused where times are needed" {
  echo 'main;f 3' >plain.folded
  for options in '--stalls 1' '--since 1' '-o out.perfetto.json'; do
    # shellcheck disable=SC2086 # each is two words
    run -1 xhstack report plain.folded $options
    assert_contains "$output" "doesn't say when its samples were taken"
  done
}

@test "Perfetto's and speedscope's files have the calls in time order" {
  spike
  xhstack convert spike.json -o out.perfetto.json
  assert_equal "$(jq -c '[.traceEvents[] | select(.name == "serve") | .ph, .ts / 1000]' out.perfetto.json)" \
    '["B",500,"E",800,"B",1200,"E",1230]'
  xhstack convert spike.json -o out.speedscope.json
  node "$BATS_TEST_DIRNAME/lib/check-speedscope.js" out.speedscope.json
  assert_equal "$(jq -r '.shared.frames as $frames | [.profiles[1].events[] | select(.type == "O")
    | $frames[.frame].name] | join(" ")' out.speedscope.json)" 'main() poll serve slow poll serve quick poll'
}

@test "DEBUG SLEEP and a Lua loop are Redis's stalls, and pipelined short commands are not" {
  start_redis --enable-debug-command yes
  local redis=$PID
  start redis-benchmark -s "$REDIS_SOCKET" -t set,get -P 16 -l -q
  xhstack record -p "$redis" -o redis.pb.gz -d 60 3>&- &
  local recorder=$!
  # Nothing shows that the first round is taken, so the stalls come more than once.
  for _ in 1 2; do
    sleep 0.5
    redis-cli -s "$REDIS_SOCKET" debug sleep 0.6
    sleep 0.2
    redis-cli -s "$REDIS_SOCKET" eval 'local function now() local t = redis.call("time")
      return t[1] + t[2] / 1e6 end local stop = now() + 0.6 while now() < stop do end' 0
  done
  kill -TERM $recorder
  wait $recorder
  xhstack report redis.pb.gz --stalls 400ms
  assert_equal "$(xhstack report redis.pb.gz --stalls 400ms --format json | jq -c '[.stalls[].frames
    | map(select(. == "debugCommand" or . == "evalGenericCommand"))[0]] | unique')" \
    '["debugCommand","evalGenericCommand"]'
}

@test "the extension's sampled pprof keeps its times" {
  echo '<?php function nap() { usleep(300000); } nap();' >nap.php
  xhstack run --sample -o nap.pb.gz -- php nap.php
  assert_contains "$(stalls nap.pb.gz '.frames')" '"nap","usleep"]'
}

# dated_log DATE...: gstack's output after each date. Its thread is in `slow` from the second on.
dated_log() {
  local function=quick
  for date; do
    printf '%s\n' "$date" 'Thread 1 (Thread 0x7f61 (LWP 812) "db"):' \
      "#0  0x00000000004e1517 in $function ()" '#1  0x00000000004e3bd8 in main ()'
    function=slow
  done
}

@test "a stack log keeps the times of the dates between its stacks, in each usual form" {
  local form
  for form in '%a %b %e %T UTC %Y' '%a %b %e %r UTC %Y' '%a %d %b %Y %r UTC' '%a, %d %b %Y %T %z' \
    '%FT%T,%N%:z' '=== %F %T ===' '%s.%N' 'TS %s.%N %F %T' 'TS %N.%s %F %T'; do
    local dates=()
    for second in 0 1 2 3; do
      dates+=("$(LC_ALL=C date -u -d @$((1772550847 + second)) "+$form")")
    done
    dated_log "${dates[@]}" >dated.log
    assert_equal "$form $(chains dated.log --until 2)" "$form quick=1 slow=1"
    TZ=UTC run -0 xhstack report dated.log --stalls 2
    assert_contains "$output" '3.00 s at 1.000 s (15:14:08.000), db, thread 812'
    assert_contains "$output" 'idle threads'
  done
}

@test "in a stack log, a pool's idle thread is no stall, but one that waits for a lock or in a query is" {
  local second
  for second in 1 2 3 4; do
    echo "2026-03-03 10:14:0$second"
    printf 'Thread %s (Thread 0x7f00 (LWP %s) "db"):\n#0  0x7f01 in pthread_cond_wait ()\n#1  0x7f02 in %s ()\n#2  0x7f03 in start_thread ()\n\n' \
      1 811 next_job 2 812 row_lock_wait 3 813 dispatch_command
  done >pool.log
  assert_equal "$(stalls pool.log .tid)" '[812,813]'
}

@test "a series of JSON dumps has a timeline, in which idle threads are no stalls" {
  start_redis --enable-debug-command yes
  local redis=$PID dump
  for dump in 1 2 3 4; do xhstack dump --names-only --format json "$redis"; done >real.json
  assert_equal "$(jq -s 'map(.time) | . == sort and .[0] > now - 600 and .[3] <= now' real.json)" true

  start redis-cli -s "$REDIS_SOCKET" debug sleep 600
  eventually sh -c "xhstack dump --names-only --format json $redis | tee stalled.json | grep -q nanosleep"
  for dump in 1 2 3 4; do jq ".time = 1700000000 + $dump" stalled.json; done >series.json
  assert_equal "$(stalls series.json '.tid, .seconds')" "[$redis,4]"
  kill -KILL "$redis"
}

@test "one date at the top of a stack log doesn't time all its stacks" {
  dated_log '2026-03-03 10:14:07' '' '' >dated.log
  run -1 xhstack report dated.log --since 1
  assert_contains "$output" "doesn't say when its samples were taken"
}

@test "a slow log's stalls are said to be of unknown length" {
  run -0 xhstack report "$ROOT/tests/data/formats/tools/slow-log.txt" --stalls 10
  assert_contains "$output" 'each request was seen only once'
}

@test "a stall that a hole in the samples splits is said to be at least that long" {
  spike
  jq 'with_entries(select(.key | test("0\\.6[2-6]") | not))' spike.json >hole.json
  assert_equal "$(stalls hole.json '.seconds, .borders_hole')" '[0.12,true,0.13,true]'
  assert_equal "$(stalls spike.json '.borders_hole')" '[false]'
  run -0 xhstack report hole.json --stalls 100ms
  assert_contains "$output" 'at least 120 ms'
}

@test "past its cap the time log keeps exact sums and a real stall, and invents none" {
  awk 'BEGIN {
    split("get get get get set set set del del ping", commands)
    for (i = 0; i < 700000; i++) {
      seed = (seed * 16807 + 1) % 2147483647
      command = i >= 5000 && i < 5200 ? "keys" : commands[1 + int(seed / 1000) % 10]
      gets += command == "get"
      printf "%s\"%d.%02d\":\"main()==>%s\"", i ? "," : "{", 1700000000 + i / 100, i % 100, command
    }
    print "}"
    print gets >"gets"
  }' >long.json
  xhstack convert long.json -o long.pb.gz
  assert_contains "$(chains long.pb.gz)" "get=$(<gets) "
  assert_equal "$(stalls long.pb.gz '.frames[-1], (.start, .seconds | round)')" '["keys",50,2]'
  run -0 xhstack report long.pb.gz --since 1
  assert_contains "$output" 'estimates'
}

@test "a page names the stretch that it was made with" {
  spike
  xhstack convert spike.json --since 450ms --until 1 -o page.html
  grep -qF '"--since 0.45","--until 1"' page.html
}

@test "go tool pprof reads the same total from a file that has a time log" {
  spike
  xhstack convert spike.json -o spike.pb.gz
  assert_contains "$(go tool pprof -symbolize=none -sample_index=samples -top spike.pb.gz 2>&1)" 'of 130 total'
}

@test "run --timeline keeps its times in a pprof file, and says when an output loses them" {
  echo '<?php function nap() { usleep(150000); } nap();' >nap.php
  run -0 xhstack run --timeline -o nap.pb.gz -- php nap.php
  assert_equal "$output" ''
  assert_contains "$(stalls nap.pb.gz '.frames')" '"nap","usleep"]'
  run -0 xhstack run --timeline -o nap.xhprof -- php nap.php
  assert_contains "$output" 'only the sums'
}

@test "a date in seconds is not taken for the rest of a dump's longest line" {
  for second in 7 8 9; do
    printf '%s\n' "177255084$second.5" 'Process 812: db' '' 'Thread 812 "db" (sleeping)' \
      '  #0  pthread_cond_wait  ./nptl/pthread_cond_wait.c:618' \
      '  #1  clone3             ../../../../../sysdeps/unix/sysv/linux/x86_64/clone3.S:81'
  done >dumps.log
  assert_equal "$(chains dumps.log --since 1)" 'pthread_cond_wait=2'
}

@test "Chromium's developer tools read the Trace Event file's calls and their times" {
  spike
  xhstack convert spike.json -o out.perfetto.json
  run -0 node "$BATS_TEST_DIRNAME/lib/read-trace-events.js" out.perfetto.json
  assert_contains "$output" $'serve 500 300\nslow 500 300\npoll 800 400'
}
