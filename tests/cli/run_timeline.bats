#!/usr/bin/env bats
# xhstack run --timeline.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and bats's $stderr

load lib/common

SCRIPT=$DATA/extension/timeline.php

# Prints the data of page.html.
page_data() {
  sed -n '/<script id="profile"/{n;s/<\/script>.*//;p;}' page.html
}

# Prints, in order, the innermost function of each span of page.html's first track that begins a call.
calls_in_order() {
  page_data | jq -r '. as $page | .timeline as $time | $time.tracks[0].spans as $spans
    | range(0; $spans | length; 5) | select($spans[. + 4] > 0)
    | $page.functions.names[$page.profiles[0].tree.functions[$time.kinds.nodes[$spans[. + 2]]]]'
}

@test "run --timeline keeps the longer calls in order, and a query however short" {
  xhstack run --timeline --threshold 15ms -o page.html -- php "$SCRIPT"
  run -0 calls_in_order
  assert_equal "$(grep -E '^(load|lookUp|PDO::query.*|nap|save)$' <<<"$output" | paste -sd ' ')" \
    'load lookUp PDO::query#SELECT ? nap nap save'
  (($(grep -c tiny <<<"$output") < 100))
}

@test "a timeline's totals count every call, as a plain trace's do" {
  local flags
  xhstack run --queries -o plain.json -- php "$SCRIPT"
  for flags in --timeline '--timeline --cpu --memory' '--timeline --max-calls=3'; do
    # shellcheck disable=SC2086
    xhstack run $flags -o timed.json -- php "$SCRIPT"
    assert_equal "$(jq -S 'map_values(.ct)' timed.json)" "$(jq -S 'map_values(.ct)' plain.json)"
    jq -e '."main()==>save".wt >= 150000 and ."main()".wt >= 220000' timed.json
  done
}

@test "a timeline shows memory being taken and given back" {
  xhstack run --timeline -o page.html -- php "$SCRIPT"
  page_data | jq -e '.timeline.tracks[0].memory | [.[range(1; length; 2)]] | max > 8388608 and last < 4194304'
}

@test "a full timeline keeps the longest calls of the whole run, and says so" {
  run -0 xhstack run --timeline --threshold 1us --max-calls 3 -o page.html -- php -r '
    function last() { usleep(300000); }
    for ($i = 0; $i < 50; $i++) usleep(10);
    last();'
  assert_matches "$output" 'timeline reached its limit, and keeps only calls of [0-9.]+ ms'
  (($(calls_in_order | wc -l) <= 3))
  page_data | jq -e '.timeline.lengthNs > 3e8'
}

@test "a timeline follows Fibers, generators and exit" {
  local code='function inner() { Fiber::suspend(); usleep(2000); }
    function numbers() { yield 1; usleep(2000); yield 2; }
    function leave() { exit; }
    $fiber = new Fiber("inner"); $fiber->start(); $fiber->resume();
    foreach (numbers() as $n);
    leave();'
  xhstack run --paths -o plain.json -- php -r "$code"
  xhstack run --timeline -o timed.json -- php -r "$code"
  assert_equal "$(jq -S 'map_values(.ct)' timed.json)" "$(jq -S 'map_values(.ct)' plain.json)"
}

@test "with --children, each process of a timeline has a track" {
  xhstack run --timeline --children -o page.html -- php -r 'if (pcntl_fork()) pcntl_wait($status); else usleep(5000);'
  assert_equal "$(page_data | jq '[.timeline.tracks[].tid] | unique | length')" 2
}

@test "a stretch of a timeline holds as much wall time as it is long, short calls included" {
  mkdir runs
  php -d "extension=$XHSTACK_BUILD/xhprof.so" -dxhprof.{auto_share=1,output_dir=runs,auto_timeline_us=1000} \
    -r 'function tiny() {} function spin() { for ($end = microtime(true) + .1; microtime(true) < $end;) tiny(); } spin();'
  xhstack convert runs --since 20ms --until 70ms -o part.json
  jq -e '."main()".wt | . > 49900 and . < 50100' part.json
}

@test "a timeline that is cut off is refused" {
  mkdir runs
  php -d "extension=$XHSTACK_BUILD/xhprof.so" -dxhprof.{auto_share=1,output_dir=runs,auto_timeline_us=100} "$SCRIPT"
  head -c -3 runs/*.calls >cut.calls
  run -1 xhstack report cut.calls
  assert_matches "$output" 'cut.calls.*cut off or damaged'
}

@test "the timeline's options are checked before the script runs" {
  run -2 xhstack run --threshold 1ms -- php -r 'echo "ran";'
  assert_matches "$output" 'are for --timeline'
  run -2 xhstack run --timeline --threshold 0 -- php -r 'echo "ran";'
  assert_matches "$output" '--threshold takes'
}
