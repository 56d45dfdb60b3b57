#!/usr/bin/env bats
# A program whose files ask for endless time or memory loses its own detail, and nothing more.

load lib/common
load lib/symbols

# build FLAG_OR_FILE...: the program "program", in which main calls parked, or $SYMBOL.
build() {
  cat >program.c <<END
#include <stdio.h>
#include <unistd.h>
void parked(void) __asm__("${SYMBOL:-parked}");
void parked(void) { puts("ready"); fflush(stdout); ${BODY-} pause(); }
int main(void) { parked(); }
END
  gcc -o program program.c "$@"
}

# dwarf ABBREVIATION <ENTRIES: assembly for a unit that covers main. The abbreviation is number 2.
dwarf() {
  cat <<END
.section .note.GNU-stack, "", @progbits
.section .debug_abbrev, "", @progbits
.byte 1, 0x11, 1, 0x11, 1, 0x12, 7, 0, 0, 2
$1
.byte 0, 0, 0
.section .debug_info, "", @progbits
unit: .long end - unit - 4
.short 4
.long 0
.byte 8, 1
.quad main, 32
$(cat)
.fill 50, 1, 0
end:
END
}

# assert_survives CHAIN [WARNING]: both a dump and a recording of the program.
assert_survives() {
  park ./program
  dump "$PID"
  assert_equal "$(chain)" "$1"
  assert_equal "$(cut_reason)" ""
  xhstack record -p "$PID" -d 0.2 -o out.folded 2>recording-errors
  assert_contains "$(<out.folded)" pause
  [[ -z ${2-} ]] || assert_contains "$(<errors)" "$2"
  [[ -z ${2-} ]] || assert_contains "$(<recording-errors)" "$2"
}

# A recorder sleeps between its rounds.
has_slept_often() {
  (($(awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$1/status") > 50))
}

# A C++ type whose text doubles with each of its 33 levels.
doubling_type() {
  local digits=({0..9} {A..Z}) level
  printf '1PI%siiE' "$(printf 'S0_I%.0s' {1..32})"
  for level in {1..32}; do printf 'S%s_E' "${digits[level]}"; done
}

@test "a symbol that would demangle to gigabytes stays mangled" {
  SYMBOL=_Z1fI$(doubling_type)Evv
  build
  assert_survives "$SYMBOL main _start"
}

@test "a symbol that keeps the demangler busy without output stays mangled" {
  for SYMBOL in "_Z1fIDp$(doubling_type)Evv" _RNvC1a1fINvC1a1gFGzzzzzzzzz_EuE; do
    build
    assert_survives "$SYMBOL main _start"
  done
}

@test "DWARF entries that name their own children as siblings are walked once" {
  for i in {1..40}; do echo ".byte 2; .long next$i - unit; next$i:"; done |
    dwarf '.byte 0x39, 1, 0x01, 0x13' >dwarf.s
  build dwarf.s
  assert_survives "parked main _start"
}

@test "DWARF whose entries each have thousands of empty attributes is refused" {
  echo '.fill 1000000, 1, 2' | dwarf '.byte 0x34, 1; .fill 100000, 2, 0x193f' >dwarf.s
  build dwarf.s
  assert_survives "parked main _start" "program has debug information that no compiler writes"
}

@test "debug sections that inflate a thousandfold are not inflated" {
  build -g
  truncate -s 100M zeroes
  objcopy --update-section .debug_str=zeroes program large
  for style in zlib-gabi zlib-gnu; do
    rm program
    objcopy --compress-debug-sections="$style" large program
    assert_survives "parked main _start" \
      "program needs too much memory to read; going on without its lines"
  done
  rm large
}

@test "MiniDebugInfo that inflates a thousandfold is not inflated" {
  build -s
  head -c 50M /dev/zero | xz -0 >mini.xz
  objcopy --add-section .gnu_debugdata=mini.xz program
  assert_survives "? ? ?" "program needs too much memory to read; going on without its names"
}

@test "a debuglink to a terabyte of holes is not read" {
  build -g -Wl,--build-id=none
  objcopy --only-keep-debug program program.debug
  objcopy --strip-all --add-gnu-debuglink=program.debug program
  truncate -s 1T program.debug
  assert_survives "? ? ?" "program links to a debug file that is mostly holes"
  rm program.debug
}

@test "a debuglink to a FIFO is not opened" {
  build -g
  objcopy --only-keep-debug program program.debug
  objcopy --strip-all --add-gnu-debuglink=program.debug program
  rm program.debug
  mkfifo program.debug
  assert_survives "? ? ?"
}

@test "a program that claims millions of sections is read without them" {
  build
  local table
  table=$(readelf -h program | awk '/Start of section headers/ { print $5 }')
  printf '\0\0' | dd of=program bs=1 seek=60 conv=notrunc status=none
  printf '\0\0\0\20' | dd of=program bs=1 seek=$((table + 32)) conv=notrunc status=none
  truncate -s 20G program
  assert_survives "? ? ?"
  rm program
}

@test "an unwind table that names a register in the billions is still followed" {
  BODY='__asm__(".cfi_undefined 2000000000");'
  build
  assert_survives "parked main _start"
}

@test "an unwind table that saves a million states is passed over for the frame pointer" {
  BODY='__asm__(".rept 100000; .cfi_escape 10,10,10,10,10,10,10,10,10,10; .endr");'
  build
  assert_survives "parked main _start"
}

@test "an unwind table whose expression loops ends the stack there" {
  BODY='__asm__(".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");'
  build
  park ./program
  dump "$PID"
  assert_equal "$(chain): $(cut_reason)" "parked: no unwind information"
}

@test "SIGTERM ends a recording whose lines would take minutes, and the samples are kept" {
  # At each of 250 levels, libdw skips the same million entries with 200 attributes each.
  echo '.fill 250, 1, 3; .fill 1000000, 1, 2; .fill 250, 1, 0' |
    dwarf '.byte 0x34, 0; .fill 200, 2, 0x193f; .byte 0, 0, 3, 0x39, 1' >dwarf.s
  build dwarf.s
  park ./program
  start xhstack record -p "$PID" -o out.folded
  eventually has_slept_often "$PID"
  kill -TERM "$PID"
  wait "$PID"
  assert_contains "$(<"$LOG")" "program takes too long to read"
  assert_contains "$(<out.folded)" "main;parked"
}
