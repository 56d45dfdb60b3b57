#!/usr/bin/env bats
# `make static`: its files run where there is nothing else.

load ../../tests/cli/lib/common

setup_file() {
  make -C "$ROOT" static BUILD="$BUILD" >&2
}

setup() {
  common_setup
  mkdir -p root/{proc,sys}
  cp "$BUILD/static/xhstack-x86_64" root/xhstack
}

# in_root COMMAND...: runs it in the folder root, which holds only /proc, /sys and what the test has put there.
in_root() {
  # shellcheck disable=SC2016 # for the inner shell
  unshare --mount sh -c 'mount --rbind /proc root/proc; mount --rbind /sys root/sys; exec chroot root "$@"' sh "$@"
}

start_sleeper() {
  start sleep 600
  eventually grep -q nanosleep "/proc/$PID/wchan"
}

@test "each file is for its CPU, and needs neither a loader nor a library" {
  local cpu
  for cpu in x86_64:X86-64 aarch64:AArch64; do
    run -0 readelf --file-header --segments --dynamic "$BUILD/static/xhstack-${cpu%:*}"
    assert_contains "$output" "${cpu#*:}"
    assert_lacks "$output" INTERP
    assert_lacks "$output" NEEDED
  done
}

@test "in an empty root it prints the same dump as the ordinary build" {
  start_sleeper
  run -0 in_root /xhstack "$PID"
  assert_contains "$output" clock_nanosleep
  assert_equal "$output" "$(xhstack "$PID")"
}

@test "the aarch64 file runs in an empty root" {
  cp "$BUILD/static/xhstack-aarch64" "$(command -v qemu-aarch64-static)" root
  echo 'main;work 7' >root/in.folded
  run -0 in_root /qemu-aarch64-static /xhstack-aarch64 report /in.folded
  assert_matches "$output" '100\.0%.*work'
}

@test "in an empty root it records PHP's frames without a stop, and writes the page" {
  echo '<?php function spin() { echo "ready", PHP_EOL; for (;;); } spin();' >spin.php
  start_ready php -n spin.php
  run -0 in_root /xhstack record -p "$PID" -n 30 -o /spin.pb.gz
  assert_contains "$output" 'with no stops'
  in_root /xhstack convert -o /spin.folded /spin.pb.gz
  assert_matches "$(<root/spin.folded)" 'php_execute_script;.*;spin'
  in_root /xhstack report -o /spin.html /spin.pb.gz
  grep -q '</html>' root/spin.html
}

@test "in a musl root it gives the whole stack of a program there" {
  mkdir root/lib
  cp -L /lib/ld-musl-x86_64.so.1 root/lib
  musl-gcc -O0 -o root/rest -x c - <<<'#include <unistd.h>
    void rest(void) { write(1, "ready\n", 6); pause(); }
    int main(void) { rest(); }'
  start_ready chroot root /rest
  eventually grep -q pause "/proc/$PID/wchan"
  run -0 in_root /xhstack "$PID"
  assert_matches "$output" ' pause.* rest.* main'
  assert_lacks "$output" truncated
}

@test "what needs a library says so" {
  echo 'main;work 7' >root/in.folded
  run -1 in_root /xhstack push --pyroscope http://127.0.0.1:1 --service app /in.folded
  assert_contains "$output" "this static build of xhstack can't load libcurl.so.4"
  start_sleeper
  DEBUGINFOD_URLS=file:///none run -0 in_root /xhstack "$PID"
  assert_contains "$output" "this static build of xhstack can't load libdebuginfod.so.1"
}

@test "without /proc it says that /proc is missing" {
  start_sleeper
  run -1 chroot root /xhstack "$PID"
  assert_contains "$output" "/proc hides it from you, or isn't mounted"
}
