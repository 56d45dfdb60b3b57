load lib/common
load lib/symbols
load lib/php
load lib/reports

term() {
  tmux -S "$BATS_TEST_TMPDIR/tmux.sock" -f /dev/null "$@"
}

teardown() {
  [[ ! -S $BATS_TEST_TMPDIR/tmux.sock ]] || term kill-server
  common_teardown
}

# open_top ARGUMENT...: runs top on a 100x30 terminal. The terminal's modes before and after
# are saved in modes.before and modes.after.
open_top() {
  cat >session.sh <<'SCRIPT'
trap : INT QUIT
stty -g >modes.before
sh -c 'echo $$ >top.pid; exec xhstack top --interval 0.1 "$@"' - "$@"
status=$?
stty -g >modes.after
echo "exited $status"
exec sleep 120
SCRIPT
  term new-session -d -x 100 -y 30 bash session.sh "$@"
  eventually shows 'q quit'
}

shows() {
  term capture-pane -p | grep -Eq -- "$1"
}

lacks() {
  local screen
  screen=$(term capture-pane -p) && ! grep -Eq -- "$1" <<<"$screen"
}

samples() {
  term capture-pane -p | sed -En '1s/.* ([0-9,]+) wall samples? .*/\1/p' | tr -d ,
}

has_samples() {
  (($(samples) + 0 >= $1))
}

first_function_is() {
  term capture-pane -p | grep -A 1 'self  total' | grep -q " $1\$"
}

assert_restored() {
  eventually shows "exited $1\$"
  assert_equal "$(term display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
  assert_equal "$(<modes.after)" "$(<modes.before)"
}

@test "top shows functions by share, and what each thread waits for" {
  park "$TARGETS/awkward" deadlock
  eventually is_deadlocked "$PID"
  open_top -p "$PID"
  eventually shows '0.0% +33.3% +0  lock_a_then_b'
  eventually shows 'DEADLOCK: futex on mutex [a-z_]+, held by [0-9]+'
  term send-keys t
  eventually lacks DEADLOCK
  term send-keys q
  assert_restored 0
}

@test "in top, Enter opens the stack of the thread that is picked, and Esc closes it" {
  park "$TARGETS/awkward" deadlock
  eventually is_deadlocked "$PID"
  open_top -p "$PID"
  eventually shows DEADLOCK
  term send-keys Enter
  eventually shows '#[0-9]+ +lock_a_then_b +.*awkward.c:[0-9]+'
  term send-keys Escape
  eventually shows 'self  total'
  term send-keys End Enter
  eventually shows "^Thread $PID "
  eventually shows '#[0-9]+ +main_parked'
}

@test "top shows the title that a server gave itself" {
  start_redis --proc-title-template 'resting on {unixsocket}'
  run -0 xhstack top -p "$PID" -d 0.2
  assert_contains "$output" 'resting on /'
}

@test "top keeps to its rate when it updates more often than it samples" {
  park "$TARGETS/awkward" epoll
  run -0 xhstack top -p "$PID" -r 2 --interval 0.05 -d 2
  assert_between "$(grep -c ' wall sample' <<<"$output")" 1 6
}

@test "top shows a pool's requests, and its idle workers" {
  start_fpm 2
  send GET /slow
  eventually workers_in sleep 1
  open_top -p "$MASTER" --children --frames php
  eventually shows '3 processes'
  eventually shows 'GET /slow, [0-9.]+ m?s +(clock_)?nanosleep'
  eventually shows 'idle +accept'
  eventually shows '%.* sleep$'
}

@test "top's keys sort, filter and scroll" {
  park "$TARGETS/awkward" epoll
  open_top -p "$PID"
  eventually first_function_is '\(epoll_wait\|[_a-z]*syscall_cancel[_a-z]*\)'
  term send-keys s s
  eventually shows sort:name
  eventually first_function_is '_[_a-z]*'
  term send-keys / p a r k q BSpace Enter
  eventually shows 'filter:park '
  eventually first_function_is epoll_parked
  eventually lacks epoll_wait
  term send-keys Escape
  eventually shows epoll_wait
  term resize-window -y 5
  eventually shows 'function \(1-[0-9] of'
  # A note may appear and push the last row off the screen, so press End on every try.
  reaches_end() { term send-keys End && shows '  main$'; }
  eventually reaches_end
}

@test "top's keys pause, save and reset" {
  park "$TARGETS/awkward" epoll
  open_top -p "$PID"
  eventually has_samples 5
  term send-keys p
  eventually shows paused
  local count
  count=$(samples)
  term send-keys w C-u no/such.pb.gz Enter
  eventually shows 'no/such.pb.gz: '
  term send-keys w Enter
  eventually shows 'saved xhstack-.*pb.gz'
  assert_equal "$(xhstack report xhstack-*.pb.gz --chains --format json | jq .total)" "$count"
  term send-keys r
  eventually shows ' 0 wall samples'
  term send-keys p
  eventually has_samples 1
}

@test "top keeps working when its terminal is resized, down to one cell" {
  start_ready "$TARGETS/awkward" names
  open_top -p "$PID"
  term resize-window -x 1 -y 1
  term send-keys s
  for size in 2x2 20x3 200x60 5x40 40x10; do
    term resize-window -x "${size%x*}" -y "${size#*x}"
    term send-keys Down Tab NPage /
    eventually shows '^F'
    term send-keys Enter
    eventually lacks '^F'
  done
  eventually shows 'self  total  function'
  term send-keys q
  assert_restored 0
}

@test "top keeps its view on the screen when the target ends" {
  park "$TARGETS/awkward" epoll
  open_top -p "$PID"
  eventually has_samples 1
  kill "$PID"
  eventually shows 'the target has ended'
  eventually shows epoll_parked
}

@test "top restores the terminal, whichever signal ends it" {
  park "$TARGETS/awkward" epoll
  ulimit -c 0
  for ending in INT:0 TERM:0 HUP:0 QUIT:131 ABRT:134 USR1:138; do
    open_top -p "$PID"
    kill -s "${ending%:*}" "$(<top.pid)"
    assert_restored "${ending#*:}"
    term kill-server
    rm "$BATS_TEST_TMPDIR/tmux.sock"
  done
}

@test "Ctrl-Z in top gives the terminal back and leaves the target running, and fg resumes" {
  park "$TARGETS/awkward" epoll
  term new-session -d -x 100 -y 30 env HISTFILE= bash --norc -i
  term send-keys "xhstack top --interval 0.1 -r max -p $PID" Enter
  eventually shows 'q quit'
  term send-keys C-z
  eventually shows Stopped
  assert_equal "$(term display-message -p '#{alternate_on} #{cursor_flag}')" '0 1'
  assert_lacks "$(<"/proc/$PID/status")" 'tracing stop'
  term send-keys fg Enter
  eventually shows 'q quit'
  term send-keys s
  eventually shows sort:total
  term send-keys q
  eventually lacks 'q quit'
}

@test "top prints plain tables on a terminal that can't move its cursor" {
  park "$TARGETS/awkward" epoll
  for kind in dumb no-such-terminal; do
    run -0 on_terminal "TERM=$kind xhstack top -p $PID -d 0.2"
    assert_contains "$output" 'self  total'
    assert_lacks "$output" 'q quit'
    [[ $kind != dumb ]] || assert_lacks "$output" $'\e'
  done
}

@test "without a terminal, top prints plain tables until the target ends" {
  park "$TARGETS/awkward" epoll
  local target=$PID
  start xhstack top -p "$target" --interval 0.1
  has_tables() { (($(grep -c '100.0% .* epoll_parked' "$LOG") >= 3)); }
  eventually has_tables
  kill "$target"
  wait "$PID"
  assert_matches "$(<"$LOG")" "$target S  awkward  epoll_p?wait"
  assert_contains "$(<"$LOG")" 'the target has ended'
  assert_lacks "$(<"$LOG")" $'\e'
}

@test "top ends after --duration, and fails without a process to sample" {
  park "$TARGETS/awkward" epoll
  run -0 xhstack top "$PID" -d 0.2
  assert_contains "$output" 'self  total'
  run -2 xhstack top
  run -1 xhstack top -p 2147483646
}
