# Reports by line, source, file and package, and what a recording's threads were doing.
# shellcheck disable=SC2016,SC2154 # the dollars are PHP's, and lib/common sets `started`
load lib/common
load lib/reports
load lib/php

# Ten stacks of a WordPress site, seven of them in or below the plugin "shop".
STACKS=$DATA/reports/site.json
SHOP_FILE=/srv/site/wp-content/plugins/shop/shop.php
SELF='[.functions[] | select(.samples.self > 0) | "\(.name)=\(.samples.self)"] | join(" ")'

# Writes the plugin's source where a checkout would have it.
check_out_shop() {
  mkdir -p checkout/plugins/shop
  printf '%s\n' '<?php' '' 'function cart_total()' '{' '    $sum = 0;' $'\t$sum += wp_kses();' \
    '    return $sum + wp_kses();' '}' '' 'add_action(function () {' '    cart_total();' '});' \
    >checkout/plugins/shop/shop.php
}

# Records ten rounds of a PHP script that sleeps on its line 5.
record_sleeper() {
  printf '%s\n' '<?php' 'function nap()' '{' '    echo "ready\n";' '    sleep(600);' '}' 'nap();' >nap.php
  touch -d '1 hour ago' nap.php
  start_php "$PWD/nap.php"
  eventually waits_in "$PID" nanosleep
  xhstack record -p "$PID" -n 10 -r 100 -o nap.pb.gz "$@"
}

@test "--lines gives each line's self and inclusive samples, and no guess for a builtin" {
  golden lines.txt report "$STACKS" --lines
  assert_equal "$(json '.lines[] | select(.line == 7)' report "$STACKS" --lines)" \
    '{"function":"cart_total","file":"'$SHOP_FILE'","line":7,"samples":{"inclusive":3,"self":2}}'
  assert_equal "$(json '.lines[0]' report "$STACKS" --lines)" \
    '{"function":"preg_replace","line":null,"samples":{"inclusive":4,"self":4}}'
}

@test "--fold-builtins counts a builtin for the line that called it" {
  assert_equal "$(json '.lines[0] | [.function, .line, .samples.self]' \
    report "$STACKS" --lines --fold-builtins)" '["wp_kses",9,4]'
}

@test "a line counts once for a stack that passes through it again and again" {
  printf '#%s  0x1 in walk () at tree.c:%s\n' 0 3 1 5 2 5 3 5 >log
  assert_equal "$(json '[.lines[] | [.line, .samples.inclusive]]' report log --lines)" '[[3,1],[5,1]]'
}

@test "a profile without lines says so" {
  fails 1 'a trace has no lines' report "$SHOP" --lines
  assert_contains "$(xhstack report - --lines <<<'main;work 3')" 'no line is known'
}

@test "chains and callers can show the line of each call" {
  golden chains-lines.txt report "$STACKS" --chains --lines -n 2
  assert_equal "$(json '.chains[0].lines | map(.line)' report "$STACKS" --chains --lines)" \
    '[3,20,11,6,9,null]'
  assert_equal "$(json '.functions[0].callers | map([.name, .call_line, .samples.inclusive])' \
    report "$STACKS" --function wp_kses --lines)" '[["cart_total",6,4],["cart_total",7,1],["main()",4,1]]'
}

@test "--source finds a file under --source-dir, and says that it can't vouch for it" {
  check_out_shop
  golden source.txt report "$STACKS" --source cart_total --source-dir checkout
}

@test "--source lists the figures alone if the file is missing, too short or no regular file" {
  assert_contains "$(xhstack report "$STACKS" --source cart_total)" 'not on this machine'
  assert_contains "$(xhstack report "$STACKS" --source cart_total)" 'shop.php:7'
  mkdir short piped
  echo '<?php' >short/shop.php
  mkfifo piped/shop.php
  assert_contains "$(xhstack report "$STACKS" --source cart_total --source-dir short)" 'has changed'
  assert_contains "$(xhstack report "$STACKS" --source cart_total --source-dir piped)" 'not in piped'
}

@test "a function without namesakes can be named with its place" {
  assert_contains "$(xhstack report "$STACKS" --source 'cart_total (shop.php')" 'shop.php:7'
  assert_contains "$(xhstack report "$STACKS" --function 'cart_total (shop/sh')" 'Called by'
  assert_contains "$(xhstack report "$STACKS" --function 'cart_total (other' 2>&1)" 'has no function'
}

@test "--source shows a file that isn't named like source only from a folder that the user names" {
  sed -E "s|[^ \"]*/shop\.php|$PWD/key|g" "$STACKS" >foreign
  seq 100 >key
  assert_contains "$(xhstack report foreign --source cart_total)" 'may not be source code'
  assert_lacks "$(xhstack report foreign --source cart_total --source-dir .)" 'may not be source'
}

@test "a recording's source is shown until the file changes" {
  record_sleeper --frames php
  assert_matches "$(xhstack report nap.pb.gz --source nap)" '10 +100.0% +5      sleep\(600\);'
  assert_lacks "$(xhstack report nap.pb.gz --source nap)" Note:
  mkdir old
  cp nap.php old
  sed -i 's/600/601/' nap.php
  assert_contains "$(xhstack report nap.pb.gz --source nap)" 'has changed'
  assert_lacks "$(xhstack report nap.pb.gz --source nap)" 'sleep('
  assert_contains "$(xhstack report nap.pb.gz --source nap --source-dir old)" 'sleep(600)'
}

@test "--by package charges a plugin with the builtins and helpers that it calls" {
  self() { json "$SELF" report "$STACKS" --by package "$@"; }
  assert_equal "$(self)" '"shop=7 tracker=2 WordPress=1"'
  assert_equal "$(self --charge builtins)" '"WordPress=6 shop=2 tracker=2"'
  assert_equal "$(self --charge none)" '"[builtins]=6 WordPress=2 shop=2"'
}

@test "--by file and --by module add up by those" {
  assert_equal "$(json '.functions[0] | [.name, .samples.self]' report "$STACKS" --by file)" \
    '["/srv/site/wp-includes/kses.php",6]'
  printf '#0  0x1 in read () from /lib/libc.so.6\n#1  0x2 in main () from /bin/app\n' >log
  assert_equal "$(json '[.functions[] | [.name, .samples.self]]' report log --by module)" \
    '[["libc.so.6",1],["app",0]]'
  fails 2 '--by leaves no lines' report "$STACKS" --by file --lines
}

@test "a trace's packages come from its namespaces, and keep its total" {
  assert_equal "$(json '[.estimated, .totals.wt.value, (.functions[] | select(.name == "Shop").wt.self)]' \
    report "$SHOP" --by package)" '[true,19070,10750]'
}

@test "diff compares packages, and files that were deployed in another folder" {
  grep -v '"tid": 10[1-4]' "$STACKS" | sed 's|/srv/site|/srv/old|g' >old.json
  assert_equal "$(json '.functions[] | select(.name == "shop").samples.self | [.before, .after]' \
    diff old.json "$STACKS" --by package)" '[50,70]'
  assert_equal "$(json '[.functions[] | select(.name | endswith("/kses.php")).samples.self.after]' \
    diff old.json "$STACKS" --by file)" '[60]'
}

@test "--focus and --ignore match a path, but a plain word only a name" {
  assert_equal "$(json .total report "$STACKS" --chains --focus plugins/shop)" 7
  assert_equal "$(json .total report "$STACKS" --chains --ignore tracker.php)" 8
  assert_equal "$(json .total report "$STACKS" --chains --ignore site)" 10
}

@test "namesakes have rows of their own, with places in text but plain names in JSON" {
  assert_contains "$(xhstack report "$STACKS")" '{closure} (tracker.php'
  inclusive() { json '[.functions[] | [.name, .samples.inclusive]]' report "$STACKS" --function "$1"; }
  assert_equal "$(inclusive '{closure}')" '[["{closure}",7],["{closure}",2]]'
  assert_equal "$(inclusive '{closure} (tracker')" '[["{closure}",2]]'
  grep -v '"tid": 108' "$STACKS" >fewer.json
  assert_contains "$(xhstack diff fewer.json "$STACKS" --inclusive)" '{closure} (tracker.php'
}

@test "--depth merges chains by their innermost functions, and --one-line prints as pt-pmp does" {
  printf '%s\n' 'main;a;lock;futex 3' 'main;b;lock;futex 2' 'main 1' >folded
  assert_equal "$(xhstack report folded --depth 2 --one-line | grep '^ ')" \
    $'      5 futex,lock\n      1 main'
  fails 2 'are for --chains' report folded --depth 2 --function a
}

@test "--fold-libc keeps the program's calls to libc, and libc's calls back" {
  frame() { echo "#$1  0x1 in $2 () from /lib/$3"; }
  {
    frame 0 __futex_wait libc.so.6 && frame 1 pthread_mutex_lock libc.so.6 && frame 2 compare app
    frame 3 msort_with_tmp libc.so.6 && frame 4 qsort libc.so.6 && frame 5 main app
  } >log
  assert_equal "$(json '.chains[0].frames' report log --chains --fold-libc)" \
    '["main","qsort","compare","pthread_mutex_lock"]'
}

@test "a recording shows the time that its samples stand for, and that it waited" {
  record_sleeper
  assert_contains "$(xhstack report nap.pb.gz)" 'Total: 10 samples (100 ms)'
  assert_contains "$(xhstack report nap.pb.gz)" '100 ms waiting (100.0%)'
  assert_equal "$(json '[.period_ns, .activity]' report nap.pb.gz)" \
    '[10000000,{"running":0,"waiting":10,"idle":0}]'
}

@test "a saved recording of Redis says how much is idle, and --no-idle leaves that out" {
  start_redis
  start redis-cli -s "$REDIS_SOCKET" eval 'while true do end' 0
  redis=${started[0]}
  is_running() { [[ $(cut -d' ' -f3 "/proc/$redis/stat") == R ]]; }
  eventually is_running
  xhstack record -p "$redis" -n 20 -o redis.pb.gz
  assert_contains "$(xhstack report redis.pb.gz)" '--no-idle leaves them out'
  assert_between "$(json .activity.idle report redis.pb.gz)" 40 1000
  assert_equal "$(json .totals.samples.value report redis.pb.gz --no-idle)" \
    "$(json '.totals.samples.value - .activity.idle' report redis.pb.gz)"

  xhstack record -p "$redis" -n 2 --fold-libc --depth 2 --one-line >out
  assert_matches "$(<out)" '[0-9] pthread_cond_wait,bioProcessBackgroundJobs'
  assert_contains "$(<out)" '--no-idle leaves them out'
}

@test "a recording of several processes can be grouped by process" {
  start sleep 600
  start sleep 600
  eventually waits_in "${started[0]}" nanosleep
  eventually waits_in "${started[1]}" nanosleep
  xhstack record -p "${started[0]}" -p "${started[1]}" -n 5 -r 100 -o both.pb.gz
  assert_matches "$(xhstack report both.pb.gz --group-by pid)" "5 +50.0% +50.0 ms +0.0% +100.0% +$PID"
  fails 1 'every thread was idle' report both.pb.gz --no-idle
}

@test "--no-idle says so when a profile can't tell what is idle" {
  assert_contains "$(xhstack report - --no-idle <<<'main;poll 3')" "doesn't say which samples are idle"
}
