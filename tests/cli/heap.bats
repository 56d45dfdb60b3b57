#!/usr/bin/env bats
# xhstack heap: who holds PHP's memory.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and those that bats sets
load lib/common
load lib/php
load lib/stacks

# start_heap SCENARIO [COUNT] [busy|grow], with the options in PHP_OPTIONS.
start_heap() {
  start_php -d memory_limit=-1 "${PHP_OPTIONS[@]}" "$SCRIPTS/heap.php" "$@"
  [[ ${3-} == busy ]] || eventually waits_in "$PID" sleep
}

heap() {
  jq_of -r "$1" xhstack heap --format json "${@:2}"
}

EXPLAINED='.explained <= .used and .explained > .used * 0.98'

# assert_first SCENARIO PATH: it comes first, with the bulk of the memory, and nearly all is explained.
assert_first() {
  start_heap "$1"
  assert_equal "$1: $(heap '"\(.holders[0] | "\(.path) \(.bytes > 700000)") \('"$EXPLAINED"')"' "$PID")" \
    "$1: $2 true true"
}

assert_leaks() {
  assert_first static 'Logger::$lines'
  assert_first closures "\$container->services['bus']->listeners"
  assert_first cache "\$container->services['orders']->cache"
  assert_first cycles '(garbage cycles)'
  assert_first memo 'remember()::$memo'
  assert_first huge '$held'
}

save_core() {
  gdb -batch -p "$PID" -ex 'gcore php.core' >/dev/null 2>&1
  CORE=(--core php.core --exe "/proc/$PID/root$(readlink "/proc/$PID/exe")")
}

@test "heap names the holder of each kind of leak first" {
  assert_leaks
}

@test "heap names the holder of each kind of leak first, with opcache" {
  PHP_OPTIONS=("${OPCACHE[@]}")
  assert_leaks
}

@test "heap finds what constants, frames, generators and Fibers hold" {
  assert_first constant TABLE
  assert_first local 'plant()::$rows'
  assert_first temporary 'plant()::{temporary}'
  assert_first pending 'plant()::{temporary}'
  assert_first generator '$held->{produce()::$rows}'
  if php_is_at_least 8.1; then
    assert_first fiber '$held->{suspend()::$rows}'
  fi
}

@test "heap finds what handlers hold" {
  assert_first error '(error handlers)->{use $rows}'
  assert_first exception '(exception handlers)->{use $rows}'
  assert_first shutdown '(shutdown functions)'
  assert_first autoload '(autoloaders)'
  assert_first output '(output buffers)'
}

@test "heap finds what SPL's containers hold" {
  for class in ArrayObject SplFixedArray SplQueue SplMinHeap SplObjectStorage; do
    assert_first "$class" '$held'
  done
  if php_is_at_least 8.0; then
    assert_first WeakMap '$held'
  fi
}

@test "heap charges a long linked list to its head, counts its class, and agrees with PHP on the total" {
  start_heap list 200000
  assert_equal "$(heap '"\(.holders[0].path) \(.classes[0] | "\(.name) \(.count) \(.bytes)")"' "$PID")" \
    '$held Order 200000 19200000'
  local used
  read -r _ used <"$LOG"
  assert_between "$(heap .used "$PID")" $((used - 1024)) $((used + 1024))
}

@test "heap charges what two arrays share to neither, and names both" {
  start_heap shared
  assert_equal "$(heap '.holders[0] | "\(.path) \(.count) \(.shared_with)"' "$PID")" '$held[*] 3000 $twin[*]'
  assert_contains "$(xhstack heap "$PID")" 'also held by $twin[*]'
}

@test "heap shows no values, and cuts and escapes keys" {
  start_heap key
  run -0 xhstack heap "$PID" --limit all -o heap.folded
  assert_matches "$output" "held\['.x1b\[2J_k{43}\.\.\.'\]"
  assert_lacks "$output$(cat heap.folded)" hunter
}

@test "heap shows no key that looks like a session's id, a token, an address, a URL or a query" {
  start_heap tokens 300
  run -0 xhstack heap "$PID" --limit all -o heap.folded
  assert_contains "$(<heap.folded)" "\$held['orders']"
  assert_lacks "$output$(<heap.folded)" hunter
}

@test "heap takes a process by its name, if it is the only one" {
  local name=heap$BASHPID
  start_named() { start_ready "${WITH_PHP[@]}" bash -c 'exec -a "$0" php -n "$1" static' "$name" "$SCRIPTS/heap.php"; }
  start_named
  assert_equal "$(heap '.holders[0].path' --process "$name")" 'Logger::$lines'
  start_named
  run -1 xhstack heap --process "$name"
  assert_contains "$output" 'stands for 2 processes'
}

@test "heap doesn't stop a blocked process" {
  start_heap static
  local switches
  switches=$(grep ctxt "/proc/$PID/status")
  assert_equal "$(heap '"\(.paused_seconds == 0) \(.best_effort)"' "$PID")" 'true false'
  assert_equal "$(grep ctxt "/proc/$PID/status")" "$switches"
}

@test "heap stops a running process, says for how long, and lets it go on" {
  start_heap static 3000 busy
  run -0 xhstack heap "$PID"
  assert_matches "$output" 'stopped for [0-9.]+ ms.*Logger::.lines'
  assert_matches "$(cat "/proc/$PID/status")" 'State:.R.*TracerPid:.0'
}

@test "a process goes on if xhstack is killed while it copies the heap" {
  start_heap huge 100000 busy
  local target=$PID status
  is_killed_in_a_stop() {
    start xhstack heap "$target"
    while kill -0 "$PID" 2>/dev/null; do
      read -r _ _ status _ <"/proc/$target/stat"
      [[ $status == t ]] && kill -KILL "$PID" && return
    done
    return 1
  }
  eventually is_killed_in_a_stop
  runs_free() { [[ $(<"/proc/$target/status") =~ State:.R.*TracerPid:.0 ]]; }
  eventually runs_free
}

@test "heap stops a process under a seccomp filter only with --stop, and otherwise waits for it to block" {
  start_ready "${WITH_PHP[@]}" "$WITHOUT" bpf php -n "$SCRIPTS/heap.php" static 3000 busy
  # At first it may still be blocked in its last write.
  is_refused() { ! xhstack heap "$PID" >>said 2>&1; }
  eventually is_refused
  assert_matches "$(<said)" 'seccomp filter.*--stop.*--no-stop'
  assert_lacks "$(<said)" 'stopped for'
  assert_equal "$(heap '"\(.paused_seconds > 0) \(.holders[0].path)"' "$PID" --stop)" 'true Logger::$lines'
  end_with KILL 137
  start_ready "${WITH_PHP[@]}" "$WITHOUT" bpf php -n "$SCRIPTS/heap.php" static 3000 fitful
  assert_equal "$(heap '"\(.paused_seconds == 0) \(.best_effort) \(.holders[0].path)"' "$PID")" \
    'true false Logger::$lines'
}

@test "heap --no-stop marks its result for a running process as a best effort" {
  start_heap static 3000 busy
  assert_equal "$(heap '"\(.paused_seconds == 0) \(.best_effort) \(.holders[0].path)"' "$PID" --no-stop)" \
    'true true Logger::$lines'
}

@test "heap --diff shows what grew between two saved snapshots, which report opens too" {
  start_heap static 3000 grow
  xhstack heap "$PID" -o before.pb.gz
  touch grow
  eventually grep -q grown "$LOG"
  xhstack heap "$PID" -o after.pb.gz
  assert_equal "$(heap '"\(.holders[0].path) \(.classes[0] | "\(.name) \(.count)")"' --diff {before,after}.pb.gz)" \
    "\$container->services['orders']->cache Order 1000"
  assert_lacks "$(xhstack heap --diff {before,after}.pb.gz)" Logger
  assert_contains "$(xhstack report after.pb.gz)" 'Logger::$lines'
  echo 'main;work 1' >other.folded
  run -1 xhstack heap --diff before.pb.gz other.folded
  assert_contains "$output" 'other.folded is no snapshot of a heap'
}

@test "heap gives the same from a core file, and survives damage to it" {
  start_heap closures 1000
  save_core
  assert_equal "$(heap '[.used, .explained, .holders] | tojson' "${CORE[@]}")" \
    "$(heap '[.used, .explained, .holders] | tojson' "$PID")"
  local used
  used=$(heap .used "$PID")
  for seed in 1 2 3 4 5 6 7 8; do
    php -n "$SCRIPTS/damage.php" php.core "$seed"
    assert_equal "$(heap ".explained <= .used and (.used == $used or .best_effort)" "${CORE[@]}")" true
    heap "$EXPLAINED and (.best_effort | not)" "${CORE[@]}" >>sound
  done
  # Damage to a block's size can make up for what other damage has lost, but not every time.
  assert_contains "$(<sound)" false
}

@test "heap says why it can't read a program without PHP, or a PHP without its memory manager" {
  start sleep 100
  run -1 xhstack heap "$PID"
  assert_contains "$output" 'found no PHP'
  start_ready "${WITH_PHP[@]}" env USE_ZEND_ALLOC=0 php -n "$SCRIPTS/heap.php" static
  run -1 xhstack heap "$PID"
  assert_contains "$output" USE_ZEND_ALLOC=0
}

@test "heap asks for a newer layout file where the given one lacks the roots" {
  start_heap static
  "${WITH_PHP[@]}" "$ROOT/scripts/xhstack-php-layout" | sed '/^op_return/q' >old.layout
  run -1 xhstack heap "$PID" --php-layout old.layout
  assert_contains "$output" 'needs a newer layout file'
}

@test "heap says that a PHP-FPM worker is idle" {
  start_fpm 1
  fetch /quick
  local worker
  read -r worker < <(children_of "$MASTER") || true
  eventually waits_in "$worker" accept
  run -1 xhstack heap "$worker"
  assert_contains "$output" 'PHP is idle'
}
