#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets HOLDER for itself
# What a dump says that each thread waits for.
# shellcheck disable=SC2016,SC2154 # jq and shell code in quotes; bats's variables

load lib/common

WAITS=$TARGETS/wait/waits
XHSTACK=(xhstack)

# dump PID [OPTION...]: leaves the list of threads in ./threads.
dump() {
  jq_of -c '[.processes[].threads[]]' "${XHSTACK[@]}" dump --format json "$@" >threads
}

# of NAME FILTER: what a jq filter makes of the thread with that name.
of() {
  jq -rc --arg name "$1" ".[] | select(.name == \$name) | $2" threads
}

# all_wait COUNT PID [OPTION...]: takes a dump, and succeeds if it has at least COUNT threads, all asleep.
all_wait() {
  dump "${@:2}" &&
    jq -e "length >= $1 and all(.state == \"S\" and .wait.syscall) and
      all(.wait.syscall | test(\"^(clone|mmap|mprotect)\") | not)" threads >/dev/null
}

only_child() {
  local children
  children=$(<"/proc/$1/task/$1/children") && [[ $children ]] && echo "${children% }"
}

check_futexes() {
  local name
  eventually all_wait 14 "$1"
  for name in normal recursive checking adaptive inheriting robust timed; do
    assert_matches "$name $(of "$name" '.wait | "\(.syscall) \(.object) \(.holder)"')" \
      "^$name futex mutex 0x[0-9a-f]+ $1\$"
  done
  for name in semaphore condition stream look-alike; do
    assert_equal "$name $(of "$name" '.wait | [.syscall, .address == (.object | split(" ")[0]), .holder]')" \
      "$name "'["futex",true,null]'
  done
  assert_equal "$(of join '.wait | [.object, .holder]')" "[\"thread $(of timed .tid)\",null]"
  assert_equal "$(of abandoned .wait.holder)" null
}

@test "every kind of mutex shows its holder, and no other futex does" {
  start "$WAITS" futexes
  check_futexes "$PID"
  assert_contains "$(of abandoned .wait.object)" 'left locked by a thread that is gone'
}

@test "a static program's mutex shows its holder, with symbols or without" {
  start "$WAITS-static" futexes
  check_futexes "$PID"
  start "$WAITS-stripped" futexes
  check_futexes "$PID"
}

@test "a mutex shows its holder without libc's debug information" {
  needs_root 'to hide a folder'
  local hiding=(unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' -)
  XHSTACK=("${hiding[@]}" xhstack)
  start "${hiding[@]}" "$WAITS" futexes
  check_futexes "$PID"
  assert_equal "$(of normal '.frames[0].file')" null
}

@test "a mutex's holder in another PID namespace is shown by the id that it has in ours" {
  needs_root 'to make a namespace'
  start unshare --pid --fork --kill-child "$WAITS" futexes
  check_futexes "$(eventually only_child "$PID")"
  start unshare --pid --fork --kill-child "$WAITS" shared
  check_shared "$(eventually only_child "$PID")"
}

check_shared() {
  eventually all_wait 2 "$1" --children
  assert_equal "$(of child .wait.holder)" "$1"
  assert_equal "$(of parent .wait.object)" "child $(of child .tid)"
}

@test "a shared mutex shows its holder in another process, and waitpid shows the child" {
  start "$WAITS" shared
  check_shared "$PID"
}

check_descriptors() {
  local tcp udp
  read -r _ tcp udp <"$LOG"
  eventually all_wait 12 "$PID"
  assert_matches "$(of pipe '.wait | "\(.syscall) \(.object)"')" '^read pipe [0-9]+$'
  assert_equal "$(of select .wait.object)" "eventfd, $(of pipe .wait.object)"
  assert_equal "$(of fifo '.wait | "\(.syscall) \(.path)"')" "openat $PWD/fifo"
  assert_equal "$(of tcp-accept .wait.object)" "tcp 127.0.0.1:$tcp"
  assert_matches "$(of tcp-read .wait.object)" "^tcp 127.0.0.1:[0-9]+ -> 127.0.0.1:$tcp\$"
  assert_equal "$(of tcp-poll .wait.object)" "$(of tcp-read .wait.object)"
  if grep -qs ' lo$' "/proc/$PID/net/if_inet6"; then
    assert_matches "$(of tcp6 .wait.object)" '^tcp \[::1\]:[0-9]+$'
  fi
  assert_equal "$(of udp .wait.object)" "udp 127.0.0.1:$udp"
  assert_equal "$(of unix-accept .wait.object)" 'unix my db.sock'
  assert_equal "$(of unix-read .wait.object)" 'unix -> my db.sock'
  assert_equal "$(of unix-connect '.wait | "\(.syscall) \(.object)"')" 'connect unix -> full'
}

@test "pipes, files and sockets are named, also after a stop has restarted the calls" {
  start_ready "$WAITS" descriptors
  check_descriptors
  dump "$PID" --freeze
  check_descriptors
  assert_equal "$(of sleep .wait.syscall)" clock_nanosleep
}

@test "sockets are looked up in the target's network namespace" {
  needs_root 'to make a namespace'
  start_ready unshare --net sh -c 'ip link set lo up && exec "$@"' - "$WAITS" descriptors
  check_descriptors
}

waits_for_lock() {
  dump "$1" && [[ $(jq -r '.[0].wait.syscall' threads) == @(flock|fcntl) ]]
}

# hold FILE REQUEST...: starts a process that takes these locks, and sets HOLDER to its id.
hold() {
  start_ready "$WAITS" lock "$@"
  HOLDER=$PID
}

# assert_holder EXPECTED FILE REQUEST...: a new process that asks for these locks must be shown as
# waiting for the process EXPECTED.
assert_holder() {
  start "$WAITS" lock "${@:2}"
  eventually waits_for_lock "$PID"
  assert_equal "$(jq -r '.[0].wait | "\(.path) \(.holder)"' threads)" "$PWD/$2 ${1/itself/$PID}"
}

@test "a file lock's holder is the process whose lock conflicts in file, kind and range" {
  local whole first second
  hold other flock:w posix:w
  hold file flock:w
  whole=$HOLDER
  hold file posix:w:0:10
  first=$HOLDER
  hold file ofd:w:10:10
  second=$HOLDER
  assert_holder "$whole" file flock:r
  assert_holder "$whole" file flock:w # and not the waiter before it
  assert_holder "$first" file ofd:r:9:1
  assert_holder "$first" file posix:r:10:-1
  assert_holder "$second" file posix:w:15:0
}

@test "a shared file lock's holder is shown only to a process that wants to write" {
  hold file posix:r:0:10
  local reader=$HOLDER
  hold file posix:w:10:10
  assert_holder "$HOLDER" file posix:r:0:20
  assert_holder "$reader" file posix:r:0:5 posix:w:0:5
}

@test "a process that waits for its own file lock is shown as the holder" {
  assert_holder itself file flock:w flock:w
}

@test "a file lock's holder is the process that has the descriptor, even if another took the lock" {
  start_ready bash -c 'exec 9>file; flock 9; echo ready; exec sleep 600'
  assert_holder "$PID" file flock:w
  start_ready php -n -r '$f = fopen("passed", "w"); flock($f, LOCK_EX);
    if (pcntl_fork()) { fclose($f); echo "ready\n"; } sleep(600);'
  assert_holder "$(only_child "$PID")" passed flock:w
}

@test "a file lock on overlayfs shows its holder in another PID namespace" {
  needs_root 'to mount'
  mkdir lower top merged
  start_ready unshare --mount --pid --fork --kill-child sh -c '
    mount -t tmpfs none lower && mount -t tmpfs none top && mkdir top/upper top/work &&
    mount -t overlay -o lowerdir=lower,upperdir=top/upper,workdir=top/work none merged &&
    exec "$0" lock merged/file posix:w' "$WAITS"
  HOLDER=$(only_child "$PID")
  start nsenter --mount --target "$HOLDER" "$WAITS" lock "$PWD/merged/file" posix:w
  eventually waits_for_lock "$PID"
  assert_equal "$(jq '.[0].wait.holder' threads)" "$HOLDER"
}

@test "PHP's wait for Redis shows the socket" {
  start_redis
  start php -n -r '$s = stream_socket_client("unix://$argv[1]"); fwrite($s, "BLPOP jobs 0\r\n"); fgets($s);' \
    "$REDIS_SOCKET"
  waits_on() { dump "$1" && [[ $(jq -r '.[0].wait.object' threads) == "$2" ]]; }
  eventually waits_on "$PID" "unix -> $REDIS_SOCKET"
}

# says PID TEXT: a dump of the process and its children contains the text. It is left in ./text.
says() {
  xhstack dump "$1" --children >text && grep -Fq -- "$2" text
}

@test "a global lock is named, a read-write lock shows its writer, and other futexes their address" {
  start "$WAITS" globals
  eventually says "$PID" '(gate)'
  eventually all_wait 8 "$PID"
  assert_equal "$(of mutex '.wait | [.object, .holder]')" "[\"mutex big_lock\",$PID]"
  assert_matches "$(of shard .wait.object)" '^mutex shards\+0x(28|30)$'
  assert_equal "$(of reader '.wait | [.object, .holder]')" "[\"rwlock written\",$PID]"
  assert_equal "$(of writer .wait)" "$(of reader .wait)"
  assert_equal "$(of after-readers '.wait | [.object, .holder]')" '["rwlock browsed, held by readers",null]'
  assert_matches "$(of gate-1 .wait.object)" '^0x[0-9a-f]+ \(gate\)$'
  assert_equal "$(of gate-1 .wait)" "$(of gate-2 .wait)"

  start "$WAITS-stripped" globals
  eventually all_wait 8 "$PID"
  assert_equal "$(of reader .wait.holder) $(of writer .wait.holder) $(of gate-1 .wait.holder)" "$PID $PID null"
}

has_peers() {
  all_wait 5 "$1" && [[ $(jq -c 'map(.wait | [.peers, .queued])[1:]' threads) == "$2" ]]
}

@test "pipes, Unix sockets and local TCP show the process at the other end, and the queue" {
  start "$WAITS" peers
  local other
  other=$(eventually only_child "$PID")
  eventually has_peers "$PID" "[[[$other],null],[[$other],5],[[$other],5],[[$other],null]]"
  says "$PID" "4 threads wait for other (pid $other)."
  assert_contains "$(<text)" "with other (pid $other) at the other end, 5 bytes queued"
  assert_lacks "$(<text)" Deadlock
}

@test "a parent that waits for a child which is blocked on its full pipe is a deadlock" {
  start "$WAITS" full-pipe
  eventually says "$PID" Deadlock
  assert_matches "$(tail -n 1 text)" \
    "on child $(only_child "$PID"); .* write on pipe [0-9]+, with main .pid $PID. at the other end, 65,536 bytes queued"
}

@test "a full pipe is no deadlock while a third process could read it" {
  BYSTANDER=1 start "$WAITS" full-pipe
  eventually all_wait 3 "$PID" --children
  eventually says "$PID" "with main (pid $PID) and "
  assert_lacks "$(<text)" Deadlock
}

@test "full pipes are measured without being opened, which the target could notice" {
  start "$WAITS" watched-pipe
  eventually says "$PID" '4,096 bytes queued'
  eventually says "$PID" '8,192 bytes queued'
  eventually says "$PID" 'waits in read on inotify'
}

@test "an empty pipe is no deadlock while another of the reader's threads could write to it" {
  start "$WAITS" shared-pipe
  eventually says "$PID" Deadlock
  BYSTANDER=1 start "$WAITS" shared-pipe
  eventually all_wait 3 "$PID" --children
  eventually says "$PID" "held by thread $PID"
  assert_lacks "$(<text)" Deadlock
}

@test "a lock that a child inherited is its own, and no deadlock" {
  hold file ofd:r
  start "$WAITS" inherited
  eventually says "$PID" "which process $HOLDER holds"
  eventually says "$PID" "process $PID waits for process $(only_child "$PID"), which waits for process $HOLDER."
  assert_lacks "$(<text)" Deadlock
}

@test "a parent that holds a file lock and waits for a child that wants it is a deadlock" {
  start "$WAITS" parents-lock
  eventually says "$PID" Deadlock
  assert_matches "$(tail -n 1 text)" "wait4 on child $(only_child "$PID")"
  assert_matches "$(tail -n 1 text)" "flock on $PWD/file, which thread $PID holds"
}

@test "two processes that each want the other's file lock are a deadlock" {
  local script='$first = fopen($argv[1], "c"); flock($first, LOCK_EX); echo "ready\n";
    while (!file_exists("go")) usleep(1000);
    $second = fopen($argv[2], "c"); flock($second, LOCK_EX);'
  start_ready php -n -r "$script" a b
  start_ready php -n -r "$script" b a
  touch go
  both_are_deadlocked() { dump "${started[@]}" && jq -e 'map(.deadlocked) == [true, true]' threads; }
  eventually both_are_deadlocked
  assert_equal "$(jq -c 'map(.wait.holder) | reverse' threads)" "$(jq -c 'map(.tid)' threads)"
}

@test "a socket's name cannot forge another's description" {
  start "$WAITS" forged
  eventually all_wait 2 "$PID"
  assert_matches "$(of main .wait.object)" '^unix socket [0-9]+$'
  says "$PID" 'on unix x\n0: 2'
}

@test "a long chain of mutex waits is told in one sentence, and a ring of them is one deadlock" {
  THREADS=100 start_ready "$WAITS" chain
  eventually says "$PID" "and so on for 94 more, up to thread $PID."
  assert_lacks "$(<text)" Deadlock
  THREADS=100 start_ready "$WAITS" ring
  eventually says "$PID" Deadlock
  assert_equal "$(grep -c '(deadlocked)' text) $(grep -c ^Deadlock text)" '101 1'
}

@test "report reads every form of a dump that has peers, titles and chains" {
  start "$WAITS" peers
  eventually says "$PID" '4 threads wait for'
  local format unique
  for format in text json gstack; do
    for unique in '' --unique; do
      xhstack dump "$PID" --children --format "$format" $unique >saved
      assert_equal "$format $unique $(xhstack report saved --format json | jq .totals.samples.value)" "$format $unique 6"
    done
  done
}
