load lib/common
load lib/reports

@test "a trace's report shows every metric, and the repeated queries" {
  golden functions.txt report "$SHOP"
}

@test "on a narrow terminal a report shortens names, and says which columns it left out" {
  COLUMNS=80 golden functions-80.txt report "$SHOP"
}

@test "no line of a report or a diff is wider than the terminal" {
  for COLUMNS in 30 45 60 100; do
    export COLUMNS
    {
      xhstack report "$SHOP"
      xhstack report "$SHOP" --chains
      xhstack report "$SHOP" --function Repository
      xhstack report "$BEFORE" --group-by path
      xhstack diff "$BEFORE" "$AFTER"
    } >out
    assert_between "$(wc -L <out)" 1 "$COLUMNS"
  done
}

@test "--function shows a function with its callers and callees" {
  golden function.txt report "$SHOP" --function render --metric wt
  assert_equal "$(json '.functions[0] | [.callers[], .callees[] | [.name, .calls]]' \
    report "$SHOP" --function strtr)" '[["render@1",40],["render",2]]'
}

@test "--function takes a part of a name if only one function has it" {
  assert_equal "$(json '.functions[0].calls' report "$SHOP" --function ::find)" 25
  fails 1 "2 functions have 'PDO' in their names" report "$SHOP" --function PDO
  fails 1 "no function 'absent'" report "$SHOP" --function absent
}

@test "chains are merged over threads, with long recursion folded" {
  golden chains.txt report "$SERVER" --chains
}

@test "a report's JSON has the documented shapes" {
  golden chains.json report "$SERVER" --chains --format json
  golden functions.json report "$SHOP" --format json
  assert_equal "$(json '.functions[] | select(.name == "parse")' report "$SERVER")" \
    '{"name":"parse","samples":{"inclusive":1,"self":0}}'
}

@test "chains from a trace keep its total, and are marked as estimated" {
  assert_contains "$(xhstack report "$SHOP" --chains)" estimated
  assert_contains "$(xhstack report "$SHOP" --focus render)" estimated
  assert_equal "$(json '[.estimated, .total, ([.chains[].count] | add)]' report "$SHOP" --chains)" \
    '[true,19070,19070]'
}

@test "a report's functions can be sorted, limited in number and matched by name" {
  first() { json '[.functions[].name[:9]]' report "$SHOP" "$@"; }
  assert_equal "$(first -n 1)" '["PDO::quer"]'
  assert_equal "$(first -n 1 --sort cpu)" '["render"]'
  assert_equal "$(first -n 1 --sort calls)" '["strtr"]'
  assert_equal "$(first -n 2 --inclusive)" '["main()","Shop\\Cata"]'
  assert_equal "$(first --sort name --match PDO)" '["PDO::exec","PDO::quer"]'
  fails 1 "no metric 'pmu'; it has wt, ct, cpu, mu" report "$SHOP" --sort pmu
}

@test "report adds runs up, or averages them with --average" {
  golden average.txt report "$BEFORE" --average --metric wt
  assert_equal "$(json '[.runs, .totals.wt.value]' report "$SHOP" "$SHOP")" '[2,38140]'
  assert_equal "$(json '.totals.wt.value' report "$SHOP" - --average < <(cat "$SHOP"))" 19070
}

@test "--queries lists all of a trace's queries" {
  golden queries.txt report "$SHOP" --queries
}

@test "report chooses and groups runs by their labels" {
  assert_equal "$(json .runs report "$BEFORE" --label 'path=/api/*' --label method=GET)" 2
  golden groups.txt report "$BEFORE" --group-by path --metric wt -n 2
  fails 1 'the profiles have path=/cart, path=/api/a, path=/api/b' report "$BEFORE" --label path=/
  fails 1 "the label 'colour'" report "$BEFORE" --group-by colour
}

@test "report chooses samples by thread and by function" {
  assert_equal "$(json '[.chains[].frames[-1]]' report "$SERVER" --chains --thread 'flush*')" '["fsync"]'
  assert_equal "$(json .total report "$SERVER" --chains --thread 7322)" 3
  assert_equal "$(json .total report "$SERVER" --chains --focus serve --ignore epoll)" 1
  assert_equal "$(json '[.groups[] | [.value, .total]]' report "$SERVER" --chains --group-by thread)" \
    '[["flusher",3],["server",3]]'
  fails 1 'leave no call chain' report "$SERVER" --focus absent
}

@test "a profile's notes are shown in every view" {
  echo '{"profile": {"main()": {"ct": 1, "wt": 5}}, "meta": {"method": "GET"}}' >plain.json
  for view in --inclusive --chains --queries --function=render --group-by=method --format=json; do
    assert_contains "$(xhstack report "$SHOP" plain.json "$view")" "'cpu' is left out"
  done
}

@test "samples that were saved as an xhprof run aren't added to a trace" {
  xhstack convert "$SERVER" -o sampled.xhprof
  fails 1 'it has samples (count), where the profiles before it have wt' report "$SHOP" sampled.xhprof
  fails 1 "the units don't match" diff sampled.xhprof "$SHOP"
  assert_equal "$(json .totals.samples.value report sampled.xhprof sampled.xhprof)" 12
}

@test "a report explains its inclusive times when a trace has a cycle without @1 marks" {
  echo '{"main()": {"ct": 1, "wt": 100}, "main()==>a": {"ct": 1, "wt": 90},
    "a==>b": {"ct": 2, "wt": 120}, "b==>a": {"ct": 1, "wt": 50}}' >cycle.json
  assert_contains "$(xhstack report cycle.json)" 'inclusive times exceed the total'
}

@test "a report escapes the control characters in a function's name" {
  printf '%s\n' '{"main()": {"ct": 1, "wt": 5}, "main()==>a\u001b[2J\nb": {"ct": 1, "wt": 4}}' >odd.json
  for view in --inclusive --chains --function=2J; do
    xhstack report odd.json "$view" >out
    assert_contains "$(<out)" 'a\x1b[2J\nb'
    assert_lacks "$(<out)" $'\e'
  done
}

@test "a report has colour on a terminal, unless NO_COLOR is set" {
  assert_contains "$(on_terminal "xhstack report '$SHOP'")" $'\e[1m'
  assert_lacks "$(NO_COLOR=1 on_terminal "xhstack report '$SHOP'")" $'\e'
}

@test "report answers bad input and wrong usage with one line and the right exit status" {
  fails 1 "server.log: the units don't match" report "$SHOP" "$SERVER"
  fails 1 'cannot read absent' report absent --format json
  fails 2 'no file given' report
  fails 2 'only one of' report "$SHOP" --chains --function render
  fails 2 'name one metric' report "$SHOP" --metric cpu --sort wt
  fails 2 'KEY=VALUE' report "$SHOP" --label path
  fails 2 "can't go with -o" report "$SHOP" --chains -o out.html
}

@test "convert merges, filters and picks a metric" {
  xhstack convert "$SERVER" "$SERVER" --thread flusher -o out.folded
  assert_equal "$(<out.folded)" 'start_thread;flush_log;fsync 6'
  xhstack convert "$SHOP" --metric cpu --to folded -o - >out
  assert_contains "$(<out)" 'main();PDO::exec#COMMIT 90'
  xhstack report "$BEFORE" -o sum.xhprof
  assert_equal "$(json .functions report sum.xhprof)" "$(json .functions report "$BEFORE")"
}

@test "a conversion that fails leaves the old file" {
  echo old >out.folded
  fails 1 "no metric 'pmu'" convert "$SHOP" --metric pmu -o out.folded
  fails 1 'cannot read absent' convert "$SHOP" absent -o out.folded
  assert_equal "$(<out.folded)" old
  fails 2 'no output given' convert "$SHOP"
  fails 2 "from the name 'out.txt'" convert "$SHOP" -o out.txt
  fails 2 'convert --to FORMAT -o -' convert "$SHOP" -o -
  fails 2 "no format 'png'" convert "$SHOP" -o out --to png
}
