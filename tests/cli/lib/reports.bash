# For the tests of report, diff and convert.
# shellcheck shell=bash disable=SC2034 # variables are shared with the tests

SHOP=$DATA/reports/shop.json
BEFORE=$DATA/reports/before.jsonl
AFTER=$DATA/reports/after.jsonl
SERVER=$DATA/reports/server.log

# golden NAME ARGUMENT...: xhstack prints just what the file NAME holds. After a deliberate change,
# run the tests with UPDATE_GOLDEN=1 and review the difference.
golden() {
  local expected=$DATA/reports/golden/$1
  xhstack "${@:2}" >actual
  [[ -z ${UPDATE_GOLDEN-} ]] || cp actual "$expected"
  diff -u "$expected" actual
}

# json FILTER ARGUMENT...: what jq makes of xhstack's JSON.
json() {
  jq_of -c "$1" xhstack "${@:2}" --format json
}

# fails STATUS TEXT ARGUMENT...: xhstack prints only a one-line message, with TEXT in it.
fails() {
  local status=0
  xhstack "${@:3}" >out 2>err || status=$?
  assert_contains "$(<err)" "$2"
  assert_equal "$status $(wc -l <err) $(wc -c <out)" "$1 1 0"
}

# on_terminal COMMAND: runs the shell command with a terminal as its output.
on_terminal() {
  TERM=xterm script -qec "$1" /dev/null </dev/null
}
