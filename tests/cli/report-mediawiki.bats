# Reports on a real request, checked against MediaWiki's own reader of xhprof runs.
load lib/common
load lib/reports

setup_file() {
  export WIKI RUN=$BATS_FILE_TMPDIR/1.wiki.xhprof
  WIKI=$("$ROOT/scripts/mediawiki" "$BATS_FILE_TMPDIR/wiki" 80)
  cd "$WIKI" || return
  php -d "extension=$BUILD/xhprof.so" "$DATA/reports/trace-wiki.php" "$RUN" >/dev/null
}

@test "every function's values in a MediaWiki trace agree with XhprofData's" {
  php "$DATA/reports/xhprof-data.php" "$WIKI" "$RUN" | jq -S . >expected
  json '.functions | map({key: .name, value: del(.name)}) | from_entries' report "$RUN" | jq -S . >actual
  assert_between "$(jq length expected)" 1000 100000
  diff expected actual
}

@test "chains estimated from a MediaWiki trace keep every total, and are close in every inclusive time" {
  xhstack convert "$RUN" -o tree.pb.gz
  xhstack report "$RUN" --format json >exact
  xhstack report tree.pb.gz --format json >estimate
  assert_equal "$(jq -S .totals estimate)" "$(jq -S .totals exact)"
  for metric in wt cpu; do
    worst_percent=$(jq -s --arg m "$metric" '.[0].totals[$m].value as $total
      | [.[].functions[]] | group_by(.name) | map(.[0][$m].inclusive - .[-1][$m].inclusive | fabs)
      | max * 100 / $total | floor' exact estimate)
    assert_between "$worst_percent" 0 9
  done
}

@test "a report shortens MediaWiki's long names to fit the terminal" {
  assert_equal "$(COLUMNS=80 xhstack report "$RUN" -n all | wc -L)" 80
}
