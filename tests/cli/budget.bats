load lib/common
load lib/reports

@test "a budget holds for each run, not for their average, and names the worst" {
  mkdir runs
  cp "$SHOP" runs/bad.json
  cp "$BEFORE" runs/good.jsonl
  run -3 xhstack report runs --budget 'calls(PDO::*)<=10'
  assert_contains "$output" 'broken in 1 of 6 runs'
  assert_contains "$output" 'highest: 26, in runs/bad.json'
  assert_contains "$output" '25, by PDO::query#SELECT'
  run -0 xhstack report runs --budget 'calls(PDO::*)<=26'
  run -0 xhstack report runs/good.jsonl --budget 'calls(PDO::*)<=10'
}

@test "a budget's name covers a function's recursive calls and its queries, and no time counts twice" {
  assert_equal "$(json '[.budgets[].highest.value]' report "$SHOP" --budget 'calls(PDO::query)<=99' \
    --budget 'calls(render)<=9' --budget 'wt(render)<=1' --budget 'wt(*)<=1s')" '[25,4,6720,19070]'
}

@test "a budget's limit has a unit, and one broken rule among several gives status 3" {
  run -0 xhstack report "$SHOP" --budget 'wt(main())<=19070us' --budget 'mu(main()) <= 3 MiB'
  run -3 xhstack report "$SHOP" --budget 'wt(main())<=19ms' --budget 'mu(main())<=3MiB'
  run -3 xhstack report "$SHOP" --budget 'wt(main())<=0.019'
  run -3 xhstack report "$SHOP" --budget 'mu(main())<=1M'
}

@test "a budget on call paths counts nested matches once, and one on pairs refuses if it can't tell" {
  printf 'main;db_a;x;db_b 3\nmain;x;db_b 2\nmain;db_a 4\nmain 9\n' >stacks.folded
  run -0 xhstack report stacks.folded --budget 'samples(db_*)<=9'
  run -3 xhstack report stacks.folded --budget 'samples(db_*)<=8'
  xhstack convert stacks.folded -o pairs.xhprof
  run -0 xhstack report pairs.xhprof --budget 'samples(db_*)<=12'
  run -1 xhstack report pairs.xhprof --budget 'samples(db_*)<=9'
  assert_contains "$output" 'highest: 7 to 12'
  run -3 xhstack report pairs.xhprof --budget 'samples(db_*)<=6'
}

@test "a budget never passes on estimated chains, or on the average of merged runs" {
  fails 1 'estimated chains' report "$SHOP" --focus render --budget 'calls(strtr)<=999'
  printf 'main 1\n' >one.folded
  printf 'main 9\n' >nine.folded
  xhstack convert one.folded nine.folded -o both.pb.gz
  run -1 xhstack report both.pb.gz --budget 'samples(main)<=6'
  run -3 xhstack report both.pb.gz --budget 'samples(main)<=4'
}

@test "a budget warns of a pattern that matches nothing, and refuses a bad rule" {
  run -0 xhstack report "$SHOP" --budget 'calls(mysql_query)<=0'
  assert_contains "$output" "no function matches 'mysql_query'"
  fails 2 'METRIC(PATTERN)<=VALUE' report "$SHOP" --budget 'calls(f)<10'
  fails 2 'METRIC(PATTERN)<=VALUE' report "$SHOP" --budget ''
  fails 2 "not 'many'" report "$SHOP" --budget 'calls(f)<=many'
  fails 2 'another view' report "$SHOP" --budget 'calls(f)<=1' --chains
  fails 1 "doesn't suit" report "$SHOP" --budget 'calls(f)<=1ms'
  fails 1 'no run has the metric' report "$SHOP" --budget 'time(f)<=1'
}

@test "a budget doesn't pass if one of the runs can't be read" {
  echo '[{"main()": {"ct": 1, "wt": 20}}, {"main()": null}]' >runs.json
  run -1 xhstack report runs.json --budget 'wt(main())<=1min'
  assert_contains "$output" 'not all of them can be read'
}
