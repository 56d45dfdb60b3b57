# Each format that we write is checked with the program that really reads it.
# shellcheck disable=SC2317 # assert_totals calls the functions
load lib/common

SAMPLES=$DATA/formats
FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  "$ROOT/scripts/npm-packages"
  WIKI=$("$ROOT/scripts/mediawiki" wiki 80)
  env --chdir "$WIKI" php -d "extension=$BUILD/xhprof.so" "$DATA/reports/trace-wiki.php" \
    "$PWD/wiki.xhprof" >/dev/null
  # shellcheck disable=SC2016 # PHP's own variables
  WIKI_TOTAL=$(php -r 'echo unserialize(file_get_contents("wiki.xhprof"))["main()"]["wt"];')
  php -r 'echo serialize(["main()" => ["ct" => 1, "wt" => 900],
    "main()==>(1) \"q\" \\N &amp; a;b\n</script>\xff\0" => ["ct" => 0, "wt" => 500.0],
    "main()==>" . str_repeat("é", 20000) => ["ct" => 1, "wt" => 100]]);' >awkward.xhprof
  export WIKI WIKI_TOTAL GOCACHE=$BATS_FILE_TMPDIR/go
}

# assert_totals FORMAT FUNCTION: for each kind of profile, FUNCTION finds the right total in `out`.
assert_totals() {
  local file total
  while read -r total file; do
    xhstack convert "$file" --to "$1" -o out
    assert_equal "$file: $("$2" </dev/null)" "$file: $total"
  done <<EOF
7500 $SAMPLES/xhprof/run.xhprof
2007 $SAMPLES/folded/recording.folded
49 $SAMPLES/logs/dump.txt
900 $BATS_FILE_TMPDIR/awkward.xhprof
$WIKI_TOTAL $BATS_FILE_TMPDIR/wiki.xhprof
EOF
}

pprof() { go tool pprof -symbolize=none "$@" out </dev/null; }

@test "go tool pprof reads our pprof files with the right totals, lines and labels" {
  total() {
    local unit=us
    [[ $(pprof -top) == *'Type: samples'* ]] && unit=count
    pprof -top -unit "$unit" | sed -En 's/.* of ([0-9]+)[a-z]* total$/\1/p'
  }
  assert_totals pprof total
  assert_contains "$(pprof -comments)" estimated
  xhstack convert "$SAMPLES/logs/dump.txt" --to pprof -o out
  assert_matches "$(pprof -top -lines)" '1 .*Cache::lock /srv/app/Cache.php:41'
  assert_matches "$(pprof -tags)" ' 49[.0]* .*: php-fpm8.2'
}

@test "callgrind_annotate reads our callgrind files with the right totals" {
  # PROGRAM TOTALS only repeats what we wrote, so add up the functions' values as well.
  total() {
    callgrind_annotate --auto=no --threshold=100 out 2>&1 | tr -d , |
      awk '/WARNING|malformed/ { print } /PROGRAM TOTALS/ { stated = $1; next }
           stated && $1 ~ /^[0-9]+$/ { sum += $1 } END { print sum == stated ? sum : sum " of " stated }'
  }
  assert_totals callgrind total
  run -1 grep -E '^calls=0|^[0-9].* -' out
  xhstack convert "$SAMPLES/xhprof/run.xhprof" --to callgrind -o out
  assert_matches "$(callgrind_annotate --inclusive=yes out | grep ':Db::query$')" '^5,500 '
}

@test "callgrind keeps the total when callees took longer than their caller" {
  echo '{"main()": {"ct": 1, "wt": 100}, "main()==>a": {"ct": 1, "wt": 40}, "a==>b": {"ct": 1, "wt": 45}}' |
    xhstack convert - --to callgrind -o out
  assert_matches "$(callgrind_annotate out | grep 'PROGRAM TOTALS')" '^100 '
}

@test "our speedscope files fit speedscope's schema, and have the right totals" {
  total() {
    node "$BATS_TEST_DIRNAME/lib/check-speedscope.js" out &&
      jq '.shared.frames as $frames | .profiles[.activeProfileIndex]
        | select((.samples | length) == (.weights | length) and (.weights | add) == .endValue)
        | select(all(.samples[][]; $frames[.] != null)) | .endValue' out
  }
  assert_totals speedscope total
  assert_equal "$(jq -r '.shared.frames[.profiles[0].samples[-1][0]].name, .profiles[0].name' out)" \
    $'main()\nwt (estimated stacks)'
  xhstack convert "$SAMPLES/folded/recording.folded" -o out.speedscope.json
  assert_equal "$(jq -r '.profiles[0].unit' out.speedscope.json)" none
}

@test "flamegraph.pl reads our folded stacks with the right totals" {
  total() { perl "$FLAMEGRAPH" out 2>&1 | sed -En '/^Ignored/p; s/.*<title>all \(([0-9,]+) samples.*/\1/p' | tr -d ,; }
  assert_totals folded total
}

@test "Graphviz draws our dot files with the right totals and names" {
  total() { dot -Tsvg out 2>&1 | sed -En '/^(Warning|Error)/p; s/.*>[a-z]+: ([0-9,]+).* in all.*/\1/p' | tr -d ,; }
  assert_totals dot total
  xhstack convert "$BATS_FILE_TMPDIR/awkward.xhprof" -o out.dot
  assert_contains "$(dot -Tsvg out.dot)" '>(1) &quot;q&quot; \N &amp;amp; a;b\n&lt;/script&gt;\xff\x00</text>'
}

@test "PHP and MediaWiki's XhprofData read our run files and JSON with the right totals" {
  total() { php "$SAMPLES/xhprof-total.php" "$WIKI" out; }
  assert_totals xhprof total
  assert_totals json total
  xhstack convert "$SAMPLES/pprof/recording.pb.gz" --to xhprof -o out
  assert_between "$(total)" 1010050 1010150 # 100 samples, 99 a second
}

@test "an output's name or --to picks the format, and a wrong one lists the choices" {
  for pair in pprof:pb.gz pprof:pprof xhprof:xhprof folded:folded speedscope:speedscope.json \
    callgrind:callgrind dot:dot json:json svg:svg; do
    xhstack convert "$SAMPLES/xhprof/run.xhprof" -o "out.${pair#*:}"
    xhstack convert "$SAMPLES/xhprof/run.xhprof" --to "${pair%:*}" -o - | cmp - "out.${pair#*:}"
  done
  run -2 xhstack convert "$SAMPLES/xhprof/run.xhprof" -o out.txt
  assert_contains "$output" .speedscope.json
  run -2 xhstack convert "$SAMPLES/xhprof/run.xhprof" --to yaml -o out
  assert_contains "$output" "there is no format 'yaml'; choose one of pprof"
}

@test "convert warns about whatever the output's format cannot hold" {
  run -0 xhstack convert "$SAMPLES/xhprof/run.xhprof" --metric mu -o out.folded
  assert_contains "$output" 'with a negative value'
  assert_contains "$output" estimated
  run -0 xhstack convert "$SAMPLES/xhprof/run.xhprof" -o out.callgrind
  assert_contains "$output" "'mu' is left out"
  run -0 xhstack convert "$SAMPLES/folded/recording.folded" -o out.xhprof
  assert_contains "$output" 'the profile has no times'
  run -0 xhstack convert "$SAMPLES/xhprof/run.xhprof" --focus Db:: -o out.xhprof
  assert_contains "$output" 'estimated stacks'
}

@test "a failed write leaves the old file as it was, and no temporary file" {
  mkdir full
  with_no_room() (trap '' XFSZ && ulimit -f 1 && "$@")
  for name in out.{pb.gz,xhprof,folded,speedscope.json,callgrind,dot,json}; do
    echo old >"full/$name"
    run -1 with_no_room xhstack convert "$BATS_FILE_TMPDIR/wiki.xhprof" -o "full/$name"
    assert_contains "$output" "$name: File too large"
    assert_equal "$(ls -A full): $(<"full/$name")" "$name: old"
    rm "full/$name"
  done
}
