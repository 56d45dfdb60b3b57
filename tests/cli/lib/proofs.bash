# For the tests of unwinding by instructions.
# shellcheck shell=bash disable=SC2154 # variables are shared with the tests

# instructions_of FILE: their addresses according to objdump or $OBJDUMP, with a 0 wherever it starts
# afresh. It takes an fwait and the next instruction for one.
instructions_of() {
  "${OBJDUMP:-objdump}" --disassemble --disassemble-zeroes --no-show-raw-insn "$1" | awk -F : '
    /^ *[0-9a-f]+:\t/ { print $1 }
    /^[0-9a-f]+ <|\(bad\)|\tf(stcw|stsw|stenv|init|clex|save)/ { print 0 }'
}

# assert_proofs_agree FILE STRIDE: with its unwind tables; and most addresses have a proof.
assert_proofs_agree() {
  local proved asked
  instructions_of "$1" >addresses
  "$BUILD/tests/proof/check-proofs" "$(realpath "$1")" "$2" <addresses >verdict ||
    { cat verdict >&2 && return 1; }
  read -r _ proved _ asked _ <verdict
  ((asked > 5000))
  assert_between "$proved" $((asked * 85 / 100)) "$asked"
}
