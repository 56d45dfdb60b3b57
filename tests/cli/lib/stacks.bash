# Helpers for the tests of dump and record.
# shellcheck shell=bash disable=SC2034 # the variables are for the tests

RESTLESS=$TARGETS/capture/restless
WITHOUT=$TARGETS/capture/without

# An ordinary user gets the stack of a thread that runs in the kernel only by a stop.
WHOLE_STACKS=()
((EUID == 0)) || WHOLE_STACKS=(--stop)

needs_bpf() {
  needs_root 'to load BPF programs, and to sample in the kernel'
}

first_cpu() {
  taskset -cp $$ | sed 's/.*: //; s/[,-].*//'
}

last_cpu() {
  taskset -cp $$ | sed 's/.*[ ,-]//'
}

is_in_state() {
  [[ $(sed 's/.*) //' "/proc/$1/stat") == "$2"* ]]
}

# asleep PID: every thread is blocked.
asleep() {
  [[ -e /proc/$1 ]] && ! grep -h '^State' "/proc/$1"/task/*/status | grep -q running
}

start_asleep() {
  start_ready "$@"
  eventually asleep "$PID"
}

# is_traced PID: some thread has a tracer.
is_traced() {
  grep -q '^TracerPid:.[1-9]' "/proc/$1"/task/*/status
}

untraced() {
  [[ -e /proc/$1 ]] && ! is_traced "$1"
}

has_lines() {
  (($(wc -l <"$1") >= $2))
}

# The number that the last started target prints on SIGUSR1.
ask_count() {
  local lines
  lines=$(wc -l <"$LOG")
  kill -USR1 "$PID" || return
  eventually has_lines "$LOG" $((lines + 1)) || return
  tail -n 1 "$LOG" | cut -d ' ' -f 2
}

count_exceeds() {
  (($(ask_count) > $1))
}

# samples FOLDED [PATTERN]: how many stacks match.
samples() {
  [[ -e $1 ]] || return
  awk -v pattern="${2-}" '$0 ~ pattern { sum += $NF } END { print sum + 0 }' "$1"
}

# catches_interrupts PID: xhstack has opened its targets, and is about to sample.
catches_interrupts() {
  [[ $(<"/proc/$1/comm") == xhstack ]] && ((0x$(awk '/^SigCgt/ { print $2 }' "/proc/$1/status") & 1 << (15 - 1)))
}

# sleeps_of PID: how often its main thread has blocked or been stopped.
sleeps_of() {
  awk '/^voluntary/ { print $2 }' "/proc/$1/status"
}

# has_slept PID COUNT: more often than that. A recorder sleeps between its rounds.
has_slept() {
  (($(sleeps_of "$1") > $2))
}

# has_run_for PID MILLISECONDS, of CPU time.
has_run_for() {
  (($(cut -d ' ' -f 1 "/proc/$1/schedstat") > $2 * 1000000))
}

# Copies xhstack and the target to $PUBLIC, where the user "nobody" can run them, and sets AS_NOBODY
# to a command prefix that runs a program as that user.
become_nobody() {
  needs_root 'to act as two users'
  PUBLIC=$(mktemp -d)
  chmod 777 "$PUBLIC"
  cp "$BUILD/xhstack" "$RESTLESS" "$PUBLIC"
  AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

teardown() {
  common_teardown
  [[ -z ${PUBLIC-} ]] || rm -rf "$PUBLIC"
}
