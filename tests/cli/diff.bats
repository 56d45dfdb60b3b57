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
