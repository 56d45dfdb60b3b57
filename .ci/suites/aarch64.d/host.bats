#!/usr/bin/env bats
# What this machine's own build can check of aarch64 code, with no emulation. ../aarch64 starts it.

load ../../../tests/cli/lib/common
load ../../../tests/cli/lib/proofs

@test "proofs agree with the unwind tables of glibc, Redis and PHP for aarch64" {
  local system
  system=$("$ROOT/scripts/arm64-system")/root
  export OBJDUMP=aarch64-linux-gnu-objdump
  assert_proofs_agree "$system/usr/lib/aarch64-linux-gnu/libc.so.6" 11
  assert_proofs_agree "$system/usr/bin/redis-check-rdb" 11
  assert_proofs_agree "$system/usr/bin/php" 97
}
