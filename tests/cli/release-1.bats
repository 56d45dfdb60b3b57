#!/usr/bin/env bats
# What the first release promised: its files still open, and all that scripts could rely on is still
# there. Later versions may add to it, so these tests allow for more options, members and settings.
# If one of them fails, mend the product, not the test.
#
# The expected values come from shop.php, from PHP's unserialize(), and from `go tool pprof -raw`.
# shellcheck disable=SC2016,SC2034,SC2154 # PHP and jq in quotes; variables shared with bats and lib/

load lib/common
load lib/stacks
load lib/php
load lib/push
load lib/reports

STORED=$DATA/release-1
TRACE=$STORED/1.shop.xhprof
RECORDING=$STORED/record.pb.gz

START='_start;__libc_start_main;__libc_start_call_main;php-fpm8.2+0x11c3f0'
MASTER_CHAIN="$START;php-fpm8.2+0x3de840;php-fpm8.2+0x3e4a30;php-fpm8.2+0x3f2aa0;epoll_wait"
WORKER_CHAIN="$START;php_execute_script;zend_execute_scripts;main();Cart::lock;flock"
WORKER_CHAIN+=';php_flock_common;_php_stream_set_option;php-fpm8.2+0x2a6c60;flock'

folded() {
  xhstack convert "$@" --to folded -o -
}

# as_php_reads FILE: a run file as JSON with sorted keys, read without xhstack.
as_php_reads() {
  php -n -r 'echo json_encode(unserialize(file_get_contents($argv[1])));' "$1" | jq -S .
}

# label_values FILE KEY
label_values() {
  json '[.groups[].value | select(. != null and . != "")] | sort' report "$1" --group-by "$2"
}

# assert_members FILTER 'NAME:TYPE...' FILE: the object that a jq filter picks has these members.
assert_members() {
  local member
  for member in $2; do
    assert_equal "$1 ${member%:*}:$(jq -r "first($1).${member%:*} | type" "$3")" "$1 $member"
  done
}

with_extension() {
  php -n -d "extension=$BUILD/xhprof.so" "$@"
}

# Stored files

@test "a recording in pprof keeps its chains, counts, labels and period" {
  assert_equal "$(folded "$RECORDING")" "$MASTER_CHAIN 20"$'\n'"$WORKER_CHAIN 20"
  assert_equal "$(json .totals.samples.value report "$RECORDING")" 40
  assert_equal "$(folded "$RECORDING" --label path=/checkout)" "$WORKER_CHAIN 20"
  assert_equal "$(label_values "$RECORDING" thread)" '["php-fpm8.2"]'
  assert_equal "$(json '.functions[] | select(.name == "Cart::lock") | [.file, .line, .samples.inclusive, .samples.self]' \
    report "$RECORDING")" '["/srv/app/shop.php",13,20,0]'
  assert_equal "$(xhstack convert "$RECORDING" --to json -o - | jq '."main()".wt')" 400000
}

@test "a recording that was saved as a run file keeps its samples" {
  assert_equal "$(json .totals.samples.value report "$STORED/record.xhprof")" 40
  assert_equal "$(json '[.functions[] | select(.name == ("epoll_wait", "Cart::lock")).samples.inclusive]' \
    report "$STORED/record.xhprof")" '[20,20]'
}

@test "the extension's pprof keeps its exact call paths and every metric" {
  local paths=$STORED/3.shop.pb.gz
  assert_equal "$(folded "$paths")" "main() 134
main();Cart::total 76
main();Cart::total;price 34
main();Cart::total;price;usleep 60379
main();load::app/shop.php 240
main();render 4
main();render;render 3
main();render;render;price 8
main();render;render;price;usleep 20092"
  assert_equal "$(json '.totals | [.wt, .calls, .cpu, .mu, .pmu | .value]' report "$paths")" \
    '[80970,13,660,136536,174296]'
  assert_equal "$(json '.functions[] | select(.name == "price") | [.calls, .file, .line]' report "$paths")" \
    '[4,"/srv/app/shop.php",21]'
}

@test "a traced run file, and the same run as JSON, hold what PHP reads in the run file" {
  as_php_reads "$TRACE" >expected
  assert_equal "$(jq '."price==>usleep".ct' expected)" 4
  for file in "$TRACE" "$STORED/trace.json"; do
    xhstack convert "$file" -o actual.json
    jq -S . actual.json | diff expected -
    assert_equal "$(json '.functions[] | select(.name == "price") | [.calls, .wt.inclusive, .wt.self]' \
      report "$file")" "[4,$((60346 + 20116)),$((60346 + 20116 - 80418))]"
  done
}

@test "a traced run gets its labels from its .meta file" {
  for label in method=GET path=/cart host=shop.example script=/srv/app/shop.php; do
    assert_equal "$(label_values "$TRACE" "${label%=*}")" "[\"${label#*=}\"]"
  done
}

@test "a trace that was converted to pprof keeps its totals and labels, and says that it is estimated" {
  local converted=$STORED/trace.pb.gz
  assert_equal "$(json '.totals | [.wt, .cpu, .mu, .pmu | .value]' report "$converted")" '[80979,641,136536,174296]'
  assert_equal "$(label_values "$converted" path)" '["/cart"]'
  assert_equal "$(json .estimated report "$converted" --chains)" true
}

@test "a sampled run file keeps its weights, and the labels in its .meta file" {
  local sampled=$STORED/2.shop-sampled.xhprof
  # It may be shown as samples or as time, and a sample stands for 5 ms.
  assert_equal "$(json '[("usleep", "Cart::total", "render") as $name | .functions[] | select(.name == $name)
    | .samples.inclusive // .wt.inclusive / 5000]' report "$sampled")" '[16,12,4]'
  for label in method=POST path=/pay host=shop.example script=/srv/app/shop.php; do
    assert_equal "$(label_values "$sampled" "${label%=*}")" "[\"${label#*=}\"]"
  done
}

@test "an array from xhprof_sample_disable() keeps its chains and its interval" {
  local top='main();run_init::app/shop.php'
  assert_equal "$(folded "$STORED/sampled-array.xhprof")" \
    "$top;Cart::total;price;usleep 6"$'\n'"$top;render;render;price;usleep 3"
  assert_equal "$(xhstack convert "$STORED/sampled-array.xhprof" --to json -o - | jq '."main()".wt')" 90000
}

@test "folded stacks keep their chain and count" {
  assert_equal "$(json '[.total, (.chains[] | .count, .frames)]' report "$STORED/record.folded" --chains)" \
    '[20,20,["main()","Cart::lock","flock"]]'
}

@test "saved dumps in each format keep their chains and their threads' ids" {
  for file in dump.json dump.txt; do
    assert_equal "$(folded "$STORED/$file")" "$WORKER_CHAIN 1"
  done
  assert_equal "$(folded "$STORED/dump-unique.json")" "$MASTER_CHAIN 1"$'\n'"$WORKER_CHAIN 1"
  assert_matches "$(folded "$STORED/gstack.txt")" '^_start;.*;main\(\);Cart::lock;flock;php_flock_common;.*;flock 1$'
  for file in dump.json dump-unique.json dump.txt gstack.txt; do
    assert_equal "$(json .total report "$STORED/$file" --chains --thread 30066)" 1
  done
}

@test "a layout file still gives a PHP's frames" {
  [[ $PHP_VERSION == 8.2 ]] || skip 'the stored layout is for PHP 8.2'
  start_scenario in_flock
  assert_equal "$(php_lines "$PID" --php-layout "$STORED/php-8.2.layout")" \
    "$(at 'main()') $(at in_flock) array_map $(at Cache::lock) flock"
  # With a wrong offset the class's name goes, which shows that the file is what xhstack goes by.
  sed 's/^function_class = .*/function_class = 24/' "$STORED/php-8.2.layout" >changed.layout
  assert_equal "$(php_chain "$PID" --php-layout changed.layout)" 'main() in_flock array_map lock flock'
}

# Subcommands and options

@test "help and the version can be asked for in each way" {
  for word in -h --help help; do
    run -0 xhstack "$word"
    assert_contains "$output" 'Usage: xhstack'
  done
  for word in -V --version; do
    run -0 xhstack "$word"
    assert_matches "$output" '^xhstack [0-9]+\.[0-9]+'
  done
  for subcommand in dump record top run report diff convert push; do
    for word in -h --help; do
      run -0 xhstack "$subcommand" "$word"
      assert_contains "$output" "Usage: xhstack $subcommand"
    done
  done
}

@test "a bare PID, gstack and pstack each print the stacks" {
  start_asleep "$TARGETS/awkward" epoll
  run -0 xhstack "$PID"
  assert_contains "$output" epoll_parked
  for name in gstack pstack; do
    ln -s "$BUILD/xhstack" "$name"
    run -0 "./$name" "$PID"
    assert_matches "$output" "^Thread 1 \(.*$PID.*#[0-9]+ +0x[0-9a-f]{16} in epoll_parked \(\) at "
  done
}

@test "dump, record and top take every option that says how to read a process" {
  "${WITH_PHP[@]}" "$ROOT/scripts/xhstack-php-layout" >own.layout
  start_scenario in_flock
  while IFS='|' read -r options expected unexpected; do
    for command in "dump $PID" "record -p $PID -n 2" "top -p $PID -d 0.05"; do
      # shellcheck disable=SC2086 # several words
      run -0 xhstack $command $options
      assert_contains "$output" "$expected"
      [[ -z $unexpected ]] || assert_lacks "$output" "$unexpected"
    done
  done <<'END'
--frames all|Cache::lock|execute_ex
--frames native|execute_ex|Cache::lock
--frames php|Cache::lock|php_execute_script
--vm-frames|execute_ex
--children --names-only --show-query --php-layout own.layout|Cache::lock
--no-stop|flock
--freeze|Cache::lock
END
}

@test "dump takes several processes, --unique and each --format" {
  start_asleep "$TARGETS/awkward" epoll
  local first=$PID
  start_asleep "$TARGETS/awkward" names
  assert_equal "$(json '[.processes[].pid] | sort' dump "$first" "$PID")" "$(jq -nc "[$first, $PID] | sort")"
  assert_equal "$(json '[.processes[].threads[].count]' dump "$PID" --unique)" '[5,1]'
  run -0 xhstack dump "$first" --format text
  assert_contains "$output" "Thread $first "
  run -0 xhstack dump "$first" --format gstack
  assert_matches "$output" '^Thread 1 \('
}

@test "record and top take every option that says how to sample" {
  start_asleep "$TARGETS/awkward" deadlock
  xhstack record -p "$PID" -n 4 -r max -o short.folded
  xhstack record --pid "$PID" --rounds 4 --rate 500 --mode wall --output long --to folded
  assert_equal "$(samples short.folded) $(samples long)" '12 12'
  xhstack record -p "$PID" -n 4 --per-thread --no-idle -o threads.folded
  assert_equal "$(samples threads.folded '^.thread [0-9]+ .*lock_._then')" 8

  start_ready "$RESTLESS" spin
  eventually count_exceeds 0
  for options in "-p $PID -r max -d 0.2 --mode wall" "--pid $PID --rate 500 --duration 0.5 --mode cpu"; do
    # shellcheck disable=SC2086 # several words
    run -0 xhstack record $options
    assert_contains "$output" spinner
    # shellcheck disable=SC2086 # several words
    run -0 xhstack top $options --interval 0.1 --per-thread --no-idle
    assert_contains "$output" spinner
  done
}

@test "run takes every option" {
  xhstack run --cpu --memory --queries --extension "$BUILD/xhprof.so" --output run.json -- \
    php -n -d extension=sqlite3 -r '(new SQLite3(":memory:"))->exec("SELECT 1");'
  assert_members '."main()==>SQLite3::exec#SELECT ?"' 'ct:number wt:number cpu:number mu:number pmu:number' run.json
  xhstack run --paths --no-builtins -o run.folded -- php -n "$STORED/shop.php"
  assert_contains "$(<run.folded)" 'main();render;render;price '
  assert_lacks "$(<run.folded)" usleep
}

@test "report takes every option" {
  first() { json '.functions[0].name' report "$TRACE" "$@"; }
  for case in wt:usleep cpu:'main()' mu:load::app/shop.php pmu:load::app/shop.php; do
    assert_equal "$(first --sort "${case%%:*}")" "\"${case#*:}\""
    assert_equal "$(first --metric "${case%%:*}")" "\"${case#*:}\""
  done
  assert_matches "$(first --sort calls)" 'usleep|price'
  assert_equal "$(first --sort name) $(first --inclusive) $(first --match Cart)" '"Cart::total" "main()" "Cart::total"'
  assert_equal "$(first --function price)" '"price"'
  assert_equal "$(json '.functions[0].samples.self' report "$RECORDING" --sort samples)" 20
  for case in '-n 2:2' '--limit 3:3' '--limit all:7'; do
    # shellcheck disable=SC2086 # two words
    assert_equal "$(json '.functions | length' report "$TRACE" ${case%:*})" "${case#*:}"
  done
  assert_equal "$(json .totals.wt.value report "$TRACE" - --average <"$STORED/trace.json")" 80979
  assert_contains "$(xhstack report "$SHOP" --queries --format text)" 'PDO::exec#COMMIT'
  xhstack report "$RECORDING" -o short.folded
  xhstack report "$RECORDING" --output long.folded
  assert_equal "$(samples short.folded) $(samples long.folded)" '40 40'
}

@test "report, diff and convert take every filter" {
  for case in '--label=path=/check*:20' '--thread=php-*:40' --focus=Cart:20 --ignore=Cart:20; do
    local filter=${case%:*} count=${case#*:}
    assert_equal "$(json .total report "$RECORDING" --chains "$filter")" "$count"
    assert_equal "$(json .totals.samples.after diff "$RECORDING" "$RECORDING" "$filter")" "$count"
    assert_equal "$(samples <(folded "$RECORDING" "$filter"))" "$count"
  done
}

@test "diff takes every option" {
  for metric in wt cpu mu pmu calls; do
    assert_equal "$(json ".totals.$metric.change" diff "$TRACE" "$TRACE" --metric "$metric")" 0
  done
  assert_equal "$(json .totals.samples.change diff "$RECORDING" "$RECORDING" --metric samples)" 0
  assert_equal "$(json '.functions | length' diff "$BEFORE" "$AFTER" -n 1)" 1
  run -0 xhstack diff "$BEFORE" "$AFTER" --inclusive --limit all --format text --fail-over 500 -o short.html
  assert_contains "$output" render
  xhstack diff "$BEFORE" "$AFTER" --output long.html
  grep -q '</html>' short.html
  grep -q '</html>' long.html
}

@test "convert writes every format, chosen by the output's name or by --to" {
  while read -r format mark endings; do
    xhstack convert "$TRACE" --to "$format" --output chosen
    zgrep -qaF "$mark" chosen
    for ending in $endings; do
      xhstack convert "$TRACE" -o "out.$ending"
      zgrep -qaF "$mark" "out.$ending"
    done
  done <<'END'
pprof microseconds pb.gz pprof
xhprof s:14:"price==>usleep" xhprof
folded main();Cart::total;price;usleep folded collapsed
html </html> html
svg </svg> svg
speedscope speedscope.app speedscope.json
callgrind events: callgrind
dot digraph dot gv
json "price==>usleep": json
END
  assert_equal "$(samples <(folded "$TRACE" --metric cpu))" 641
}

@test "push and record --pyroscope take every option for sending" {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem 2>/dev/null
  cat ca.pem key.pem >server.pem
  start_server 0 server.pem
  echo XHSTACK_PUSH_TENANT=team >login
  local sending=(--pyroscope "$URL" --service shop --label env=live --label-paths --credentials login
    --ca-file ca.pem --timeout 30 --max-stacks 100 --max-bytes 100000)
  local sent='[.labels.service_name, .labels.env, .headers["x-scope-orgid"], .total]'

  cp "$STORED/record.folded" .
  xhstack push record.folded "${sending[@]}" --retries 1 --keep-time --delete
  assert_equal "$(accepted "last | $sent")" '["shop","live","team",20]'
  [[ ! -e record.folded ]]

  start_asleep "$TARGETS/awkward" epoll
  echo "$PID" >app.pid
  xhstack record --pid-file app.pid -n 3 "${sending[@]}" --send-every 60 --queue-size 1
  assert_equal "$(accepted "last | $sent")" '["shop","live","team",3]'

  xhstack push "$TRACE" --xhgui "$URL" --ca-file ca.pem
  assert_equal "$(jq '.profile."main()".wt' server/*.json)" 80979
}

@test "push takes credentials from each of its environment variables" {
  start_server
  XHSTACK_PUSH_USER=ann XHSTACK_PUSH_PASSWORD=secret XHSTACK_PUSH_TENANT=team \
    xhstack push "$STORED/record.folded" --pyroscope "$URL"
  XHSTACK_PUSH_TOKEN=abc xhstack push "$STORED/record.folded" --pyroscope "$URL"
  assert_equal "$(accepted 'map(.headers | [.authorization, .["x-scope-orgid"]])')" \
    "[[\"Basic $(printf ann:secret | base64)\",\"team\"],[\"Bearer abc\",null]]"
}

@test "the exit status is 1 for a failure, 2 for wrong usage, 3 for a regression, or the command's own" {
  run -1 xhstack dump 2147483647
  run -1 xhstack report missing.xhprof
  for subcommand in dump record top run report diff convert push; do
    run -2 xhstack "$subcommand"
    run -2 xhstack "$subcommand" --no-such-option
  done
  run -3 xhstack diff "$BEFORE" "$AFTER" --fail-over 5
  run -7 xhstack record -- sh -c 'exit 7'
  run -7 xhstack run -- php -n -r 'exit(7);'
  run -127 xhstack record -- ./no-such-program
  for name in gstack pstack; do
    ln -s "$BUILD/xhstack" "$name"
    run -1 "./$name"
  done
}

# JSON

@test "a dump's JSON has every member for a PHP-FPM pool" {
  FPM_OPTIONS=(-d auto_globals_jit=0)
  start_fpm 1
  start_ready bash -c 'exec 9>cart.lock; flock 9; echo ready; exec sleep 600'
  cp "$STORED/shop.php" .
  send POST '/checkout?wait=1' "$PWD/shop.php"
  eventually workers_in flock 1
  xhstack dump "$MASTER" --children --unique --show-query --format json >dump.json

  local worker='.processes[].threads[] | select(.request)'
  assert_members '.processes[]' 'pid:number command:string threads:array' dump.json
  assert_members "$worker" 'tid:number name:string state:string frames:array count:number members:array' dump.json
  assert_members "$worker.members[]" 'pid:number tid:number name:string state:string wait:object request:object' dump.json
  assert_members "$worker.wait" 'syscall:string path:string holder:number' dump.json
  assert_members "$worker.request" 'method:string uri:string script:string seconds:number' dump.json
  assert_members '.processes[0].threads[0]' idle:boolean dump.json
  assert_equal "$(jq -c "$worker"' | [.request.uri, (.frames[] | select(.function == "Cart::lock") | .kind, .file, .line)]' \
    dump.json)" "[\"/checkout?wait=1\",\"php\",\"$PWD/shop.php\",17]"
}

@test "a dump's JSON has every member for a deadlock, an inlined function and a truncated stack" {
  start_asleep "$TARGETS/awkward" deadlock
  xhstack dump "$PID" --format json >dump.json
  assert_members '.processes[0].threads[1]' 'deadlocked:boolean wait.object:string wait.holder:number' dump.json
  assert_members '.processes[0].threads[].frames[] | select(.function == "lock_both" and .kind == "native")' \
    'module:string address:string offset:string file:string line:number inlined:boolean' dump.json
  start_asleep "$TARGETS/frames" smashed
  xhstack dump "$PID" --format json >dump.json
  assert_members '.processes[0].threads[0]' truncated:string dump.json
}

@test "dump takes --core and --exe, and its JSON names the signal and the thread that got it" {
  cp "$(realpath /bin/sh)" shell
  gdb -nx -batch -ex run -ex 'gcore core' --args ./shell -c 'kill -ABRT $$' >gdb.log 2>&1
  mv shell moved
  xhstack dump --core core --exe moved --format json >dump.json
  assert_equal "$(jq -c '.processes[0] | [.signal, .signalled_tid == .pid, .threads[0].frames[0].function]' dump.json)" \
    '[6,true,"kill"]'
}

@test "a report's JSON has every member" {
  xhstack report "$TRACE" "$TRACE" --average --function price --format json >out
  assert_members . 'runs:number averaged_over:number totals.wt.value:number totals.wt.unit:string' out
  assert_members '.functions[]' "name:string calls:number $(echo {wt,cpu,mu,pmu}.{inclusive,self}:number)" out
  for list in callers callees; do
    assert_members ".functions[].${list}[]" 'name:string calls:number wt.inclusive:number' out
  done
  xhstack report "$TRACE" --chains --format json >out
  assert_members . 'total:number estimated:boolean chains[0].count:number chains[0].frames:array' out
  xhstack report "$SHOP" --queries --format json >out
  assert_members '.queries[]' 'name:string calls:number wt.inclusive:number wt.self:number' out
  xhstack report "$TRACE" --group-by path --format json >out
  assert_members . 'label:string groups[0].value:string groups[0].functions:array groups[0].totals:object' out
  xhstack report "$TRACE" "$SHOP" --format json >out
  assert_members . 'notes[0]:string' out
}

@test "a diff's JSON has every member and every verdict" {
  run -3 --separate-stderr xhstack diff "$BEFORE" "$AFTER" --fail-over 5 --format json
  echo "$output" >out
  assert_members . 'runs.before:number runs.after:number regression:boolean in_shares:boolean notes:array' out
  assert_members . 'totals.wt.unit:string functions[0].name:string' out
  for change in .totals.wt '.functions[0]'.{calls,wt.self,wt.inclusive}; do
    assert_members "$change" 'before:number after:number change:number interval:array verdict:string' out
  done
  assert_equal "$(jq -c '[.totals.wt.verdict, .totals.cpu.verdict]' out)" '["grew","shrank"]'
  assert_equal "$(json .totals.wt.verdict diff "$BEFORE" "$BEFORE")" '"noise"'
  assert_equal "$(json .totals.wt.verdict diff "$SHOP" "$TRACE")" '"unproven"'
}

# The extension

@test "the extension has its constants, and its functions need no arguments" {
  run -0 with_extension -r '
    echo XHPROF_FLAGS_NO_BUILTINS, XHPROF_FLAGS_CPU, XHPROF_FLAGS_MEMORY;
    $functions = (new ReflectionExtension("xhprof"))->getFunctions();
    foreach (["enable", "disable", "sample_enable", "sample_disable", "pprof"] as $name) {
      echo " ", $functions["xhprof_$name"]->getNumberOfRequiredParameters();
    }
    foreach (array_slice($functions["xhprof_enable"]->getParameters(), 0, 2) as $parameter) {
      echo " $parameter->name=", json_encode($parameter->getDefaultValue());
    }'
  assert_equal "$output" '124 0 0 0 0 0 flags=0 options=[]'
}

@test "the extension's functions take their arguments and options, and return what they did" {
  run -0 with_extension -r '
    function ignored() { usleep(1000); }
    xhprof_enable(flags: XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY,
      options: ["ignored_functions" => ["ignored"], "call_paths" => true]);
    ignored();
    echo implode(",", array_keys(xhprof_disable()["main()==>usleep"])), " ", bin2hex(substr(xhprof_pprof(), 0, 2));
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS, null);
    ignored();
    echo " ", implode(",", preg_grep("/==>/", array_keys(xhprof_disable())));
    xhprof_sample_enable();
    usleep(350000);
    echo " ", implode(",", preg_grep("/usleep/", array_unique(xhprof_sample_disable())));
    echo " ", json_encode([xhprof_disable(), xhprof_sample_disable()]);'
  assert_equal "$output" 'ct,wt,cpu,mu,pmu 1f8b main()==>ignored main()==>usleep [null,null]'
}

@test "the extension has every setting, with its default, and changeable wherever it was" {
  with_extension -r 'echo json_encode(ini_get_all("xhprof"));' >settings
  # PHP's bits for where a setting may change: 1 in a script, 2 for a folder, 4 in php.ini.
  while read -r name access default; do
    assert_equal "$name=$(jq -r --arg name "xhprof.$name" '.[$name].global_value' settings)" "$name=$default"
    assert_equal "$name $(($(jq --arg name "xhprof.$name" '.[$name].access' settings) & access))" "$name $access"
  done <<'END'
output_dir 7
sampling_interval 7 100000
sampling_depth 7 2147483647
sampling_limit 7 100000
collect_additional_info 7 0
trace_includes 7 1
use_tsc 4 1
auto_share 6 0
auto_token 6
auto_mode 6 trace
auto_flags 6 0
auto_call_paths 6 0
auto_min_ms 6 0
auto_namespace 6 xhprof
output_limit 6 1G
END
}

@test "automatic runs keep their files' names, and their .meta files every member" {
  mkdir runs
  FPM_OPTIONS=(-d "extension=$BUILD/xhprof.so" -d "xhprof.output_dir=$PWD/runs" -d xhprof.auto_token=secret)
  start_fpm 1
  fastcgi_request GET /cart "$STORED/shop.php"
  "${REQUEST[@]:0:2}" HTTP_HOST=shop.example HTTP_X_XHPROF_TOKEN=secret "${REQUEST[@]:2}" </dev/null
  eventually compgen -G 'runs/*.xhprof.xhprof'
  assert_equal "$(as_php_reads runs/*.xhprof.xhprof | jq '."price==>usleep".ct')" 4
  assert_members . 'method:string path:string host:string script:string time:number duration_us:number' runs/*.meta

  local automatic=(-d "xhprof.output_dir=$PWD/runs" -d xhprof.auto_share=1 -d xhprof.auto_namespace=shop)
  with_extension "${automatic[@]}" -d xhprof.auto_mode=sample -d xhprof.sampling_interval=5000 "$STORED/shop.php"
  assert_equal "$(jq .sampling_interval_us runs/*.shop-sampled.xhprof.meta)" 5000
  with_extension "${automatic[@]}" -d xhprof.auto_call_paths=1 "$STORED/shop.php"
  assert_contains "$(folded runs/*.shop.pb.gz)" 'main();render;render;price;usleep '
}
