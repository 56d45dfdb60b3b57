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
