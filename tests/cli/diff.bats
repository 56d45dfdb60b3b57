load lib/common
load lib/reports

# runs FOLDER MICROSECONDS...: a run of each length.
runs() {
  mkdir "$1"
  for time in "${@:2}"; do
    echo "{\"main()\": {\"ct\": 1, \"wt\": $time}}" >"$1/$time.json"
  done
}

@test "with several runs on each side, diff shows intervals and lists only proven changes" {
  golden diff.txt diff "$BEFORE" "$AFTER"
  assert_equal "$(json '[.functions[] | select(.wt.self.verdict == "shrank").name]' \
    diff "$BEFORE" "$AFTER")" '["render"]'
}

@test "with one run on each side, diff shows calls first and marks times as unproven" {
  head -n 1 "$BEFORE" >before.json
  golden diff-single.txt diff before.json "$SHOP" -n 3
  golden diff-single.json diff before.json "$SHOP" -n 1 --format json
}

@test "--fail-over needs growth that is both large enough and proven" {
  runs old 990 1000 1010
  runs new 1090 1100 1110
  runs noisy 600 1200 1800
  run -3 xhstack diff old new --fail-over 5
  assert_contains "$output" 'grew from 1.00 ms to 1.10 ms'
  run -0 xhstack diff old new
  run -0 xhstack diff old new --fail-over 10
  run -0 xhstack diff new old --fail-over 5
  run -0 xhstack diff old noisy --fail-over 5
  run -0 xhstack diff old new --fail-over 5 --metric calls
  run -3 --separate-stderr xhstack diff old new --fail-over 5 --format json
  assert_equal "$(jq .regression <<<"$output")" true
}

@test "--fail-over warns that it can't fail with only one run on a side" {
  runs old 1000
  runs new 5000
  run -0 xhstack diff old new --fail-over 5
  assert_contains "$output" "can't fail with one run"
}

@test "--fail-over passes growth of exactly its limit, however the means are rounded" {
  runs old 1000 1010 1030
  runs new 1100 1111 1133
  run -0 xhstack diff old new --fail-over 10
  run -3 xhstack diff old new --fail-over 9.999
}

@test "runs that were merged into one file are compared by their average" {
  xhstack convert "$SHOP" "$SHOP" -o two.pb.gz
  for _ in {1..49}; do cat "$SHOP"; done | xhstack convert - -o many.pb.gz
  assert_equal "$(json '[.totals.wt.after, .totals.calls.change]' diff two.pb.gz many.pb.gz)" '[19070,0]'
  assert_equal "$(json '[.functions[].calls.change | select(. != 0)]' diff two.pb.gz many.pb.gz)" '[]'
  assert_contains "$(xhstack diff two.pb.gz many.pb.gz)" 'count as one run'
}

@test "comparing call paths with caller/callee pairs warns about recursion, with advice that works" {
  # shellcheck disable=SC2016 # PHP's variables
  echo '<?php function f($n) { $n && f($n - 1); } f(3);' >recursive.php
  xhstack run -o pairs.xhprof -- php recursive.php
  xhstack run --paths -o stacks.pb.gz -- php recursive.php
  assert_contains "$(xhstack diff pairs.xhprof stacks.pb.gz)" 'convert both to .xhprof'
  xhstack convert stacks.pb.gz -o stacks.xhprof
  assert_contains "$(xhstack diff pairs.xhprof stacks.xhprof)" 'No function differs in calls'
}

@test "diff compares recordings by each function's share of the samples" {
  printf 'main;a 30\nmain;b 10\n' >short.folded
  printf 'main;a 300\nmain;b 100\n' >long.folded
  printf 'main;a 100\nmain;b 100\n' >other.folded
  assert_equal "$(json .functions diff short.folded long.folded)" '[]'
  golden diff-samples.txt diff short.folded other.folded
}

@test "diff applies a filter to both sides" {
  assert_equal "$(json .runs diff "$BEFORE" "$AFTER" --label path=/cart)" '{"before":3,"after":3}'
}

@test "diff -o writes a page even when it finds a regression" {
  run -3 xhstack diff "$BEFORE" "$AFTER" --fail-over 5 -o diff.html
  grep -q '</html>' diff.html
}

@test "diff answers bad input and wrong usage with one line and the right exit status" {
  fails 1 "the units don't match" diff "$SHOP" "$SERVER"
  fails 1 "no metric 'pmu'" diff "$BEFORE" "$AFTER" --metric pmu
  fails 2 'give BEFORE and AFTER' diff "$SHOP"
  fails 2 '.html' diff "$BEFORE" "$AFTER" -o diff.svg
  fails 2 'takes a number' diff "$BEFORE" "$AFTER" --fail-over lots
}

# requests PATH MICROSECONDS...: prints a run of each length.
requests() {
  for time in "${@:2}"; do
    echo "{\"profile\": {\"main()\": {\"ct\": 1, \"wt\": $time}}, \"meta\": {\"path\": \"$1\"}}"
  done
}

# traces PAIR:CALLS:MICROSECONDS...: prints five runs that differ by a microsecond each.
traces() {
  for jitter in 0 1 2 3 4; do
    printf '%s\n' "$@" | jq -Rnc --argjson jitter "$jitter" \
      '[inputs | split(":") | {(.[0] | sub(">"; "==>")): {ct: (.[1] | tonumber), wt: ((.[2] | tonumber) + $jitter)}}] | add'
  done
}

@test "diff leads with the trail from main() to the cause, and says how sure each step is" {
  traces 'main():1:1000' 'main()>page:1:900' >old
  traces 'main():1:9000' 'main()>page:1:8900' 'page>list:1:8000' 'list>query:50:7900' >new
  assert_equal "$(json '[.trail[] | [.name, .certainty]]' diff old new)" \
    '[["main()","proven"],["page","proven"],["list","proven"],["query","proven"]]'
  assert_contains "$(xhstack diff old new)" 'proven  query (new)'
  assert_equal "$(json .trail diff old old)" '[]'
}

@test "a large change that varies too much is unproven, not noise, and a gate says so" {
  runs old 990 1000 1010
  runs noisy 600 1900 3000
  assert_equal "$(json '[.totals.wt.verdict, .functions[0].wt.self.verdict]' diff old noisy)" '["unproven","unproven"]'
  run -0 xhstack diff old noisy --fail-over 5
  assert_contains "$output" 'vary too much to prove it'
}

@test "more runs of a slow path are no regression, and JSON still gives the plain averages" {
  { requests /fast 99 100 101 100 99 101 100 100 && requests /slow 999 1001; } >old
  { requests /fast 99 101 && requests /slow 999 1000 1001 1000 999 1001 1000 1000; } >new
  run -0 xhstack diff old new --fail-over 5
  assert_contains "$output" 'different mixes of paths'
  assert_equal "$(json '.totals.wt | [(.before, .after, .compared.change | round), .verdict]' diff old new)" '[280,820,0,"noise"]'
}

@test "more runs of a fast path hide no regression, and neither does a path that one side lacks" {
  { requests /fast 99 101 && requests /slow 999 1000 1001 1000; } >old
  { requests /fast 99 100 101 100 99 101 && requests /slow 1499 1501 && requests /api 5; } >new
  run -3 xhstack diff old new --fail-over 20
  assert_contains "$output" '/slow: slower'
  assert_contains "$output" '/api: only after'
  assert_contains "$output" 'leaves out 1 run'
}

@test "sides that share no path are compared as they are, with a note" {
  requests /a 99 100 101 >old
  requests /b 199 200 201 >new
  run -3 xhstack diff old new --fail-over 5
  assert_contains "$output" 'may come from the mix'
}

@test "with --focus or --ignore, a gate uses what the pairs settle, and refuses an estimate" {
  traces 'main():1:9000' 'main()>cart:1:1000' 'main()>b:1:7000' 'cart>db:2:900' 'b>db:9:6000' 'db>send:30:6000' >old
  traces 'main():1:9500' 'main()>cart:1:1500' 'main()>b:1:7000' 'cart>db:4:1400' 'b>db:9:6000' 'db>send:40:6500' >new
  assert_equal "$(json '.totals.wt | [.before, .after]' diff old new --focus send)" '[6002,6502]'
  assert_equal "$(json '.totals.calls | [.before, .after]' diff old new --focus db)" '[41,53]'
  run -3 xhstack diff old new --focus db --metric calls --fail-over 20
  run -3 xhstack diff old new --focus cart --fail-over 20
  assert_equal "$(json '[.totals.wt.change, .totals.calls.estimated]' diff old new --focus cart)" '[500,true]'
  fails 1 'needs an exact total' diff old new --focus cart --metric calls --fail-over 20
  fails 1 'needs an exact total' diff old new --focus cart --ignore send --fail-over 20
}

@test "a function that only one side has is a change from zero under --focus" {
  traces 'main():1:1000' >old
  traces 'main():1:1500' 'main()>extra:1:500' >new
  run -3 xhstack diff old new --focus extra --fail-over 5
  run -0 xhstack diff new old --focus extra --fail-over 5
  assert_equal "$(json '.totals.wt | [.before, .after]' diff old new --focus extra)" '[0,502]'
  fails 1 'leave no call chain' diff old new --focus absent
}

@test "the trail's main() is as sure as the total, however many functions were tested" {
  for time in 900 1000 1100 1200 1300 1400; do
    jq -nc --argjson t "$time" '{"main()": {ct: 1, wt: $t}} +
      ([range(50) | {"main()==>f\(.)": {ct: 1, wt: ($t / 100)}}] | add)'
  done >runs.jsonl
  head -n 3 runs.jsonl >old.jsonl
  tail -n 3 runs.jsonl >new.jsonl
  assert_equal "$(json '.trail[0] | [.name, .certainty]' diff old.jsonl new.jsonl)" '["main()","proven"]'
}
