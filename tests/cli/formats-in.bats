# Reading each format, also as people really save it.
# shellcheck disable=SC2016,SC2154 # PHP in quotes; bats sets stderr
load lib/common

SAMPLES=$DATA/formats

folded() { xhstack convert "$@" --to folded -o -; }
as_json() { xhstack convert "$@" --to json -o -; }

# Filters that change a text as saving or pasting it might.
plain() { cat; }
crlf() { sed 's/$/\r/'; }
bom() { printf '\xef\xbb\xbf' && cat; }
powershell() { printf '\xff\xfe' && crlf | iconv -f UTF-8 -t UTF-16LE; }
utf16_be_unmarked() { iconv -f UTF-8 -t UTF-16BE; }
no_final_newline() { printf '%s' "$(cat)"; }
gzipped() { gzip; }
gzipped_powershell() { powershell | gzip; }
gzipped_in_parts() { split -l 3 --filter gzip; }
byte_by_byte() { gzip | dd bs=1 status=none; }
between_prompts() { printf '%s\n' '[root@db1 ~]# date; cat saved' 'Tue Mar  3 10:14:07 CET 2026' && cat && printf '\n%s' 'me@db1:~$ '; }
fenced() { echo '```' && cat && echo '```'; }
ENCODINGS=(plain crlf bom powershell utf16_be_unmarked no_final_newline gzipped gzipped_powershell
  gzipped_in_parts byte_by_byte between_prompts fenced)

# Further things that happen to a stack log on its way to us.
indented() { sed 's/^/    /'; }
tabbed() { sed 's/^/\t/'; }
trailing_spaces() { sed 's/$/  /'; }
from_a_web_page() { sed 's/  / \xc2\xa0/g; s/ in /\xc2\xa0in /'; }
coloured() { sed -E 's/0x[0-9a-f]{8,}/\x1b[34m&\x1b[m/'; }
paged() { sed '2~3i--Type <RET> for more, q to quit, c to continue without paging--'; }
paged_by_old_gdb() { sed '2~3s/^/---Type <return> to continue, or q <return> to quit---/'; }
paged_by_less() { sed '2~3ilines 1-23' && echo '(END)'; }
paged_by_more() { sed '2~3s/^/--More--(42%)\r             \r/'; }
stamped() { sed -E '/^(#|Thread|TID)/s/^/Mar  3 10:14:07 db1 stacks[9]: /'; }
mailed() { sed -E '/^(#|Thread|TID)/s/^/> /'; }
wrapped_at_80() { fold -w 80; }
wrapped_at_47() { fold -w 47; }
wrapped_at_words() { fold -s -w 60 | sed 's/ $//'; }
wrapped_and_pasted() { fold -w 72 | indented | crlf; }

# assert_reads_same READER FILE EXPECTED VARIANT...
assert_reads_same() {
  local variant
  for variant in "${@:4}"; do
    assert_equal "$2 $variant: $("$variant" <"$2" | "$1" - 2>&1)" "$2 $variant: $3"
  done
}

@test "each kind of stack log gives the right stacks, however it was saved" {
  for log in "$SAMPLES"/logs/*.txt; do
    assert_reads_same folded "$log" "$(<"${log%.txt}.folded")" "${ENCODINGS[@]}" indented tabbed \
      trailing_spaces
  done
}

@test "a stack log reads the same with pagers' prompts, colours, time stamps or wrapped lines" {
  for log in "$SAMPLES"/logs/{gstack,gdb-cxx,pstack-pasted,eu-stack,dump-gstack}.txt; do
    assert_reads_same folded "$log" "$(<"${log%.txt}.folded")" coloured paged paged_by_old_gdb \
      paged_by_less paged_by_more stamped mailed from_a_web_page \
      wrapped_at_80 wrapped_at_47 wrapped_at_words wrapped_and_pasted
  done
}

@test "folded stacks read the same however they were saved" {
  file=$SAMPLES/folded/recording.folded
  assert_reads_same folded "$file" "$(<"$file")" "${ENCODINGS[@]}" indented trailing_spaces
}

@test "a run reads the same in each of PHP's four forms, however it was saved" {
  expected=$(as_json "$SAMPLES/xhprof/run.xhprof")
  assert_equal "$(jq -S . <<<"$expected")" "$(jq -S . "$SAMPLES/xhprof/run.json")"
  for form in json var_export print_r; do
    assert_reads_same as_json "$SAMPLES/xhprof/run.$form" "$expected" "${ENCODINGS[@]}"
  done
  assert_reads_same as_json "$SAMPLES/xhprof/run.xhprof" "$expected" bom gzipped utf16_be_unmarked \
    between_prompts
}

@test "a sampled array gives stacks, and its interval gives times" {
  for form in xhprof json var_export print_r; do
    assert_equal "$(folded "$SAMPLES/xhprof/sampled.$form")" $'main();render;render 1\nmain();sleep 2'
    assert_equal "$(as_json "$SAMPLES/xhprof/sampled.$form" | jq '."main()".wt')" 300000
  done
}

@test "random runs that PHP wrote in each of its forms convert back to the same run file" {
  php "$SAMPLES/random-runs.php" 20
  for run in *.xhprof; do
    for form in xhprof var_export print_r; do
      xhstack convert "${run%.*}.$form" --to xhprof -o - | cmp - "$run"
    done
  done
}

@test "each line of a JSON Lines file is a run with labels of its own" {
  runs=$SAMPLES/xhprof/two-runs.jsonl
  assert_equal "$(as_json "$runs" | jq '."main()".wt')" 15000
  assert_equal "$(as_json "$runs" --label path=/cart --label method=POST | jq '."main()".wt')" 7500
}

@test "a .meta file labels the run beside it, and a damaged one gets a warning" {
  cp "$SAMPLES"/xhprof/run.xhprof* .
  assert_equal "$(as_json . --label path=/checkout --label host=shop.example | jq '."main()".wt')" 7500
  echo '{"path":' >run.xhprof.meta
  run -0 --separate-stderr as_json run.xhprof
  assert_contains "$stderr" 'ignored run.xhprof.meta: bad JSON'
}

@test "stored pprof files, ours and Go's, keep reading the same" {
  assert_equal "$(folded "$SAMPLES/pprof/recording.pb.gz" --thread redis-server | sed 's/.*;//')" 'epoll_wait 20'
  chain='runtime.main;main.main;runtime/pprof.Do;main.main.func1;main.work;main.mix'
  assert_equal "$(folded "$SAMPLES/pprof/go-cpu.pb.gz" --label job=hash)" "$chain 10"$'\n'"$chain;runtime.asyncPreempt 3"
  assert_equal "$(zcat "$SAMPLES/pprof/go-cpu.pb.gz" | folded - --metric cpu | head -n 1)" "$chain 100000000"
}

@test "logs of one process from gdb, eu-stack and each of dump's formats all give its stacks" {
  start_redis
  eventually grep -qx bio_lazy_free /proc/"$PID"/task/*/comm
  kill -STOP "$PID"
  eventually grep -q '^State:.*stopped' "/proc/$PID/status"
  xhstack record -p "$PID" -n 1 -o recorded.folded
  for options in text 'text --unique' json 'json --unique'; do
    read -ra words <<<"$options"
    xhstack dump "$PID" --format "${words[@]}" | folded - | diff - recorded.folded
  done
  threads=$(awk '{ n += $NF } END { print n }' recorded.folded)
  gdb -nx -batch -p "$PID" -ex 'thread apply all bt' >gdb.log 2>&1
  gdb -nx -batch -p "$PID" -ex 'thread apply all bt full' >full.log 2>&1
  xhstack dump "$PID" --format gstack --unique >gstack.log
  eu-stack -v -p "$PID" >eu-stack.log
  for log in *.log; do
    run -0 --separate-stderr folded "$log"
    assert_equal "$log: $stderr$(awk '{ n += $NF } END { print n }' <<<"$output")" "$log: $threads"
    assert_contains "$output" 'main;aeMain;'
  done
  diff <(folded gdb.log) <(folded full.log)
}

@test "in a folder, files that aren't profiles are skipped with a warning, but a damaged profile is an error" {
  mkdir runs
  cp "$SAMPLES/xhprof/run.xhprof" runs/1.app.xhprof
  cp "$SAMPLES/xhprof/run.json" runs/2.json
  xhstack convert runs -o runs/report.html
  echo 'From the shop.' | tee runs/README runs/.hidden
  mkfifo runs/pipe
  run -0 --separate-stderr as_json runs
  assert_equal "$(jq '."main()".wt' <<<"$output")" 15000
  assert_equal "$(cut -d : -f 2 <<<"$stderr")" $' skipped runs/README\n skipped runs/report.html'

  head -c 100 runs/1.app.xhprof >runs/3.app.xhprof
  run -1 as_json runs
  assert_contains "$output" 'runs/3.app.xhprof: cut off at byte 100'
  mkdir empty
  run -1 as_json empty
  assert_contains "$output" 'empty: there are no profiles in this folder'
}

@test "an endless input is refused" {
  run -1 folded /dev/zero
  assert_contains "$output" 'not a profile'
  endless_run() { (printf 'a:1:{s:999999999:"' && cat /dev/zero) | folded -; }
  run -1 endless_run
  assert_contains "$output" 'larger than 256 MiB'
  endless_text() { yes "$(printf 'words %.0s' {1..200})" | folded -; }
  run -1 endless_text
  assert_contains "$output" 'not a profile'
}

@test "the output of perf, PHP-FPM, phpspy, lldb, pt-eustack and speedscope reads however it was saved" {
  for file in "$SAMPLES"/tools/*.txt; do
    assert_reads_same folded "$file" "$(<"${file%.txt}.folded")" plain crlf bom powershell gzipped \
      no_final_newline between_prompts fenced indented trailing_spaces
  done
}

@test "other tools' stacks keep their labels and times" {
  tools=$SAMPLES/tools
  assert_equal "$(folded "$tools/phpspy.txt" --label path=/cart)" '<main>;Cart::total;sleep 1'
  assert_equal "$(folded "$tools/slow-log.txt" --label pool=www)" 'main();page;sleep 1'
  assert_equal "$(folded "$tools/lldb.txt" --label tid=815)" '[libc.so.6];Pool::wait(int) 1'
  assert_equal "$(folded "$tools/perf.txt" --thread 'shop worker 2' | wc -l)" 2
  xhstack convert "$tools/perf.txt" -o out.pb.gz
  assert_contains "$(go tool pprof -symbolize=none -top out.pb.gz 2>&1)" 'Duration: 1.01s'
}

@test "each event that the real perf recorded counts once, and perf.data is named" {
  perf record -q -g -e cpu-clock:u -F 500 -o perf.data awk 'BEGIN { while (i++ < 1000000); }' ||
    skip 'perf events are forbidden here'
  events=$(perf script -F tid -G | wc -l)
  for options in '' -G -F+pid '-F comm,tid,event,ip,sym,dso'; do
    read -ra words <<<"$options"
    perf script "${words[@]}" >script.txt
    assert_equal "$options $(xhstack report script.txt --chains --format json | jq .total)" "$options $events"
  done
  run -1 folded perf.data
  assert_contains "$output" 'perf script -i FILE'
}

@test "the real PHP-FPM's slow log gives a stack, with each line in the function that it is in" {
  printf '%s\n' '<?php' 'function page() { while (true) usleep(50000000); }' 'page();' >index.php
  printf '%s\n' '[global]' "error_log=$PWD/errors" '[www]' "listen=$PWD/socket" 'pm=static' \
    'pm.max_children=1' "slowlog=$PWD/slow.log" 'request_slowlog_timeout=1s' >fpm.conf
  servers=(/usr/sbin/php-fpm*)
  start "${servers[0]}" -n -R -F -y fpm.conf
  eventually test -S socket
  start env "SCRIPT_FILENAME=$PWD/index.php" REQUEST_METHOD=GET cgi-fcgi -bind -connect socket
  eventually grep -qs 'page()' slow.log
  assert_equal "$(folded slow.log)" 'main();page;usleep 1'
  assert_equal "$(xhstack report slow.log --lines --format json |
    jq -c '[.lines[] | select(.line > 0) | [.function, .line]] | sort')" '[["main()",3],["page",2]]'
}

@test "the real Xdebug's profile gives exact chains and calls, and a cut one is refused" {
  echo '<?php class A { function f($n) { $n ? $this->f($n - 1) : usleep(2000); } }
    (new A)->f(1); usleep(1); usleep(1);' >script.php
  php -n -d zend_extension=xdebug -d xdebug.mode=profile -d xdebug.output_dir=. \
    -d xdebug.profiler_output_name=out -d xdebug.use_compression=0 script.php
  assert_equal "$(folded out --metric ct 2>&1)" \
    $'main() 1\nmain();A::f 1\nmain();A::f;A::f 1\nmain();A::f;A::f;usleep 1\nmain();usleep 2'
  assert_matches "$(folded out)" 'A::f;usleep [0-9]{4,}'
  sed '/{main}/,$d' out >cut.out
  run -1 folded cut.out
  assert_contains "$output" 'cut off'
}

@test "the real callgrind's profile has the total that it states" {
  valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --callgrind-out-file=out true
  assert_equal "$(xhstack report out --format json | jq '[.functions[].Ir.self] | add')" \
    "$(sed -n 's/^totals: //p' out)"
}

@test "our own callgrind and speedscope files read back with their total" {
  for format in callgrind speedscope; do
    xhstack convert "$SAMPLES/xhprof/run.xhprof" --to $format -o out
    assert_equal "$(as_json out | jq '."main()".wt')" 7500
  done
}

@test "a stack that eu-stack cut is marked, and gdb's repeated frame is no stack" {
  run -0 folded - <<<$'TID 7:\n#0  0x401136 leaf\neu-stack: tid 7: shown max number of frames (1)'
  assert_contains "$output" "[truncated: eu-stack's limit on frames];leaf 1"
  leaf='#0  0x401136 in select ()'
  stack=$'Thread 1 (LWP 7):\n'$leaf$'\n#1  0x401150 in main ()'
  assert_equal "$(printf '%s\n' "$leaf" "$stack" "$leaf" | folded -)" 'main;select 1'
}

@test "folded stacks keep their fractions, and lose the blanks around a name" {
  assert_equal "$(folded - <<<$'main;a 0.4\nmain; a 0.2\nmain ;b 2')" $'main;a 600000\nmain;b 2000000'
}

@test "a bad run among good ones is skipped with a warning, and keys that are whole paths are refused" {
  good='{"main()":{"ct":1,"wt":20}}' bad='{"main()":{"ct":1,"wt":5},"main()==>a":{"ct":1,"wt":"x"}}'
  for runs in "[$good,$bad,$good]" "$good"$'\n{"other":2}\n'"$good"; do
    run -0 --separate-stderr as_json - <<<"$runs"
    assert_equal "$(jq '."main()".wt' <<<"$output")" 40
    assert_contains "$stderr" 'skipped 1 bad run'
  done
  run -1 as_json - <<<'{"main()==>boot==>query":{"ct":1,"wt":300}}'
  assert_contains "$output" 'is a whole path'
}

@test "a very deep trace is written with its middle left out, and reads back with its total" {
  php -n -r 'for ($run = ["main()" => ["ct" => 1, "wt" => 4001]], $i = 0; $i < 4000; $i++)
    $run[($i ? "f$i" : "main()") . "==>f" . ($i + 1)] = ["ct" => 1, "wt" => 4000 - $i];
    echo serialize($run);' >deep.xhprof
  for name in out.pb.gz out.speedscope.json; do
    xhstack convert deep.xhprof -o $name
    folded $name >stacks
    assert_equal "$(awk '{ n += $NF } END { print n }' stacks)" 4001
    grep -q ';f49;\[frames left out\];f3951;.*;f4000 1$' stacks
  done
}

@test "a folder's exports and other tools' files count only if it holds no other profile" {
  mkdir runs
  echo 'main;work 7' >runs/run.folded
  xhstack convert runs/run.folded -o runs/all.callgrind
  xhstack convert runs/run.folded -o runs/all.speedscope.json
  cp "$DATA"/formats/tools/{slow-log,perf,phpspy,lldb,pt-eustack}.txt runs
  run -0 --separate-stderr xhstack convert runs --to folded -o -
  assert_equal "$output" 'main;work 7'
  assert_contains "$stderr" 'skipped runs/all.callgrind: it is an export'
  rm runs/{run.folded,all.callgrind,*.txt}
  run -0 xhstack convert runs --to folded -o -
  assert_equal "$output" 'main;work 7'
}

@test "a speedscope export of ten million frames is shortened, and can be read back" {
  awk 'BEGIN { for (i = 0; i < 900; i++) stem = stem "f;"; for (i = 0; i < 11200; i++) print stem "g" i, 1 }' >wide.folded
  run -0 xhstack convert wide.folded -o wide.speedscope.json
  assert_contains "$output" '[frames left out]'
  run -0 xhstack report wide.speedscope.json -n 1
  assert_contains "$output" '11,200 samples'
}
