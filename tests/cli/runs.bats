#!/usr/bin/env bats
# The runs that the extension saves: their labels, sampled runs, --runs and --queries.
# shellcheck disable=SC2016 # PHP's own variables

load lib/common

STORED=$DATA/release-1
SAMPLED=$STORED/2.shop-sampled.xhprof

json() {
  jq_of -c "$1" xhstack "${@:2}" --format json
}

# save NAME META: a copy of a stored trace in runs/, with this .meta file.
save() {
  mkdir -p runs
  cp "$STORED/1.shop.xhprof" "runs/$1.shop.xhprof"
  echo "$2" >"runs/$1.shop.xhprof.meta"
}

save_three() {
  save a '{"method":"GET","path":"/cart","time":1800000002.25,"duration_us":3000,"status":200,
    "peak_memory":8388608,"fatal":false,"query_keys":["id","page"],"labels":{"tenant":"acme"}}'
  save b '{"method":"POST","path":"/pay","time":1800000001,"duration_us":2500000,"status":500,
    "peak_memory":2097152,"fatal":true}'
  save c '{"method":"CLI","path":"/worker","time":1800000003,"duration_us":9000,"status":0,
    "labels":{"job":"send-mail","path":"/not-this"}}'
}

# sampled NAME SAMPLES [INTERVAL]: a run with one download, in the form that the sampler saves.
sampled() {
  local interval=${3:-10000}
  mkdir -p "${1%/*}"
  php -n -r '[, $count, $interval] = array_map("intval", $argv); $time = $count * $interval;
    echo serialize(["main()" => ["ct" => 1, "wt" => $time + 7],
      "main()==>file_get_contents" => ["ct" => $count, "wt" => $time]]);' "$2" "$interval" >"$1"
  echo "{\"path\":\"/feed\",\"sampling_interval_us\":$interval}" >"$1.meta"
}

@test "a sampled run has samples and times, and no calls" {
  assert_equal "$(json '[.totals.samples.value, .totals.wt.value, .totals.calls,
    (.functions[] | select(.name == "usleep") | .samples.self, .calls)]' report "$SAMPLED")" \
    '[16,81085,null,16,null]'
  run -0 xhstack report "$SAMPLED" "$SAMPLED"
  assert_contains "$output" '32 samples'
  assert_lacks "$output" calls
}

@test "a sampled run stays one without its .meta file, and in every format that can be read again" {
  cp "$SAMPLED" .
  xhstack convert "$SAMPLED" -o again.pb.gz
  xhstack convert "$SAMPLED" -o again.xhprof
  xhstack convert "$SAMPLED" -o again.json
  for file in 2.shop-sampled.xhprof again.*; do
    assert_equal "$file $(json '[.totals.samples.value, .totals.calls]' report "$file")" "$file [16,null]"
  done
}

@test "a trace that is only named like a sampled run keeps its calls" {
  cp "$STORED/1.shop.xhprof" 1.not-sampled.xhprof
  assert_equal "$(json '.functions[] | select(.name == "usleep").calls' report 1.not-sampled.xhprof)" 4
}

@test "of traced and sampled runs together, the commoner kind is used, and a label chooses either" {
  mkdir runs more
  cp "$STORED"/[123].shop* runs
  run -0 xhstack report runs
  assert_contains "$output" 'using the traced runs, and leaving out 1 sampled run,'
  assert_contains "$output" '--label measured=samples shows it'
  assert_equal "$(json .functions report runs)" "$(json .functions report runs --label measured=calls)"
  cp "$STORED"/1.shop* more
  for i in 2 3; do
    cp "$SAMPLED" "more/$i.shop-sampled.xhprof"
  done
  run -0 xhstack report more
  assert_contains "$output" 'using the sampled runs, and leaving out 1 traced run,'
  assert_equal "$(json '[.runs, .totals.samples.value, .totals.calls]' report more)" '[2,32,null]'
  run -0 xhstack report runs --group-by path
  run -0 xhstack diff runs more
  run -0 xhstack convert more -o more.html
  assert_equal "$(json '.runs | length' report more --runs)" 3
  run -1 xhstack diff "$STORED/1.shop.xhprof" "$SAMPLED"
  assert_equal "$(json .runs report runs --label measured=calls)" 2
  assert_equal "$(json .totals.samples.value report runs --label measured=samples)" 16
}

@test "runs that were sampled whole add up with those that have only pairs" {
  mkdir runs
  for paths in 0 1; do
    php -n -d "extension=$BUILD/xhprof.so" -d xhprof.auto_share=1 -d xhprof.output_dir=runs -d xhprof.auto_mode=sample \
      -d xhprof.sampling_interval=1000 -d "xhprof.auto_sample_paths=$paths" -r 'usleep(20000);'
  done
  assert_equal "$(json '[.runs, .totals.calls, (.functions[] | select(.name == "usleep")
    | .samples.self >= 38, .wt.self / .samples.self)]' report runs)" '[2,null,true,1000]'
}

@test "diff of sampled runs says that a slow call took longer, not that it was called more" {
  for i in 1 2 3; do
    sampled "before/$i.xhprof" $((100 + i))
    sampled "after/$i.xhprof" $((200 + i))
    sampled "finer/$i.xhprof" $((1000 + 10 * i)) 1000
  done
  run -3 xhstack diff before after --fail-over 50
  assert_matches "$output" '[Ss]lower.*file_get_contents'
  assert_lacks "${output,,}" 'called more'
  run -0 xhstack diff before finer --metric samples --fail-over 5
  assert_lacks "$output" file_get_contents
}

@test "the labels in .meta work with --label and --group-by, for run files and for pprof" {
  save_three
  cp "$STORED/3.shop.pb.gz" runs/d.shop.pb.gz
  echo '{"path":"/cart","status":200,"labels":{"tenant":"acme"}}' >runs/d.shop.pb.gz.meta
  for case in tenant=acme:2 path=/cart:2 'status=5*:1' status=0:1 job=send-mail:1 fatal=true:1 path=/worker:1; do
    assert_equal "$case $(json .runs report runs --label "${case%:*}")" "$case ${case#*:}"
  done
  assert_equal "$(json '[.groups[] | [.value, .runs]] | sort' report runs --group-by status)" \
    '[["0",1],["200",2],["500",1]]'
  assert_equal "$(json '[.groups[].value]' report "$STORED/3.shop.pb.gz" --group-by path)" '["/cart"]'
}

@test "a worker's jobs and labels reach the report" {
  mkdir runs
  for paths in 0 1; do
    php -n -d "extension=$BUILD/xhprof.so" -d xhprof.auto_share=1 -d xhprof.output_dir=runs \
      -d "xhprof.auto_call_paths=$paths" -r 'foreach (["mail", "resize"] as $job) {
        xhprof_job_begin($job); xhprof_label("tenant", "of-$job"); usleep(1); xhprof_job_end(); }'
  done
  assert_equal "$(json '[.groups[] | [.value, .runs]]' report runs --label tenant=of-mail --group-by job)" '[["mail",2]]'
}

@test "--runs lists each request from the oldest, with how it ended" {
  save_three
  run -0 xhstack report runs --runs
  assert_matches "${lines[1]}" '^2027-01-15 08:00:01 +2.50 s +500 +2.00 MiB +b +POST /pay \(fatal error\)$'
  assert_matches "${lines[2]}" ' 3.00 ms +200 +8.00 MiB +a +GET /cart\?id&page$'
  assert_matches "${lines[3]}" ' 9.00 ms +0 +- +c +job send-mail$'
  assert_contains "${lines[4]}" runs/b.shop.xhprof
  assert_equal "$(json '.runs[1] | .time += 0' report runs --runs)" "$(jq -c . <<<'{"file":"runs/a.shop.xhprof",
    "time":1800000002.25,"duration_us":3000,"method":"GET","path":"/cart","measured":"calls","status":200,
    "peak_memory":8388608,"fatal":false,"query_keys":["id","page"],"labels":{"tenant":"acme"}}')"
}

@test "a .meta file is read after an editor or a database has had it, and a bad one costs a warning" {
  save a $'\xef\xbb\xbf{"status":"404","peak_memory":2048.0,"time":1798207315.195001}'
  run -0 xhstack report runs --runs --format json
  assert_matches "$output" '"time":1798207315.195001,.*"status":404,"peak_memory":2048,'
  for meta in '{"status":' '[]'; do
    save a "$meta"
    run -0 xhstack report runs --runs
    assert_matches "$output" 'ignored runs/a.shop.xhprof.meta: .*81.0 ms'
  done
}

@test "--runs can be sorted, cut and filtered" {
  save_three
  for case in '--sort time:bac' '--sort duration:bca' '--sort path:abc' '--sort status:bac' '--sort memory:abc' \
    '--sort duration -n 2:bc' '--label method=GET:a' '--match mail:c' '--focus price:bac'; do
    read -ra options <<<"${case%:*}"
    assert_equal "$case $(json '[.runs[].file[5:6]] | add' report runs --runs "${options[@]}")" "$case \"${case#*:}\""
  done
  sampled runs/d.xhprof 5
  assert_equal "$(json '[.runs[].path]' report runs --runs --focus file_get)" '["/feed"]'
  run -2 xhstack report runs --runs --sort colour
  run -2 xhstack report runs --runs --chains
}

@test "--runs takes the first release's runs of every kind, and one without a .meta file" {
  cp "$STORED/1.shop.xhprof" bare.xhprof
  assert_equal "$(json '[.runs[] | [.path, .duration_us, .measured, .fatal]]' report --runs bare.xhprof \
    "$STORED/1.shop.xhprof" "$SAMPLED" "$STORED/3.shop.pb.gz")" \
    '[[null,80979,null,null],["/cart",80980,"calls",null],["/cart",80972,"calls",null],["/pay",81085,"samples",null]]'
}

trace_queries() {
  cat >shop.php <<'PHP'
<?php
class Db {
    static function run($sql) { return self::send($sql); }
    static function send($sql) { static $db; ($db ??= new SQLite3(':memory:'))->exec($sql); }
}
function list_orders() { for ($i = 0; $i < 7; $i++) Db::run("SELECT $i"); }
function show_user() { Db::run('SELECT 1'); Db::run('VACUUM'); }
function set_up() { (new SQLite3(':memory:'))->exec('CREATE TABLE t (a)'); }
set_up(); list_orders(); show_user();
PHP
  xhstack run --queries "$@" -- php shop.php
}

ISSUERS='[.queries[] | [(.name | sub(".*#"; "")), .calls, (.callers | sort_by(.calls)[] | [.name, .from, .calls])]] | sort'

@test "--queries names each query's caller, and the code outside the database layer that it came from" {
  trace_queries --paths -o run.pb.gz
  assert_equal "$(json "$ISSUERS" report run.pb.gz --queries)" "$(jq -c . <<<'[
    ["CREATE TABLE t (a)", 1, ["set_up", "main()", 1]],
    ["SELECT ?", 8, ["Db::send", "show_user", 1], ["Db::send", "list_orders", 7]],
    ["VACUUM", 1, ["Db::send", "show_user", 1]]]')"
  run -0 xhstack report run.pb.gz --queries --sort calls
  assert_matches "$output" $'SELECT \\?\n +7 [^\n]* by Db::send, from list_orders\n'
}

@test "--queries doesn't guess where a query came from if pairs can't tell" {
  trace_queries -o run.xhprof
  assert_equal "$(json "$ISSUERS" report run.xhprof --queries)" \
    '[["CREATE TABLE t (a)",1,["set_up","main()",1]],["SELECT ?",8,["Db::send",null,8]],["VACUUM",1,["Db::send",null,1]]]'
  run -0 xhstack report run.xhprof --queries
  assert_contains "$output" 'Trace with --paths'
}

@test "a hook that is named by its argument is no query, and a sampled query is one" {
  printf '%s\n' 'main();do_action#init;load;PDO::query#SELECT ? 3' >samples.folded
  assert_equal "$(json '[.queries[] | .name, .samples.inclusive, .callers[].from]' report samples.folded --queries)" \
    '["PDO::query#SELECT ?",3,"do_action#init"]'
}
