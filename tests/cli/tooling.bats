# The scripts that judge everything else must be able to fail.

load lib/common

# run_suite SCRIPT: has tests/run run a suite that consists of the script.
run_suite() {
    printf '#!/bin/sh\n%s\n' "$1" >suite
    chmod +x suite
    run "$ROOT/tests/run" ./suite
}

assert_failure_because() {
    assert_equal "$status" 1
    assert_contains "$output" "$1"
    assert_matches "${lines[-1]}" '^[0-9]+ passed, 1 failed$'
}

@test "the runner counts passes and skips, and shows why a test was skipped" {
    run_suite 'echo 1..2; echo ok 1 - a; echo "ok 2 - b # skip needs root"'
    assert_equal "$status" 0
    assert_contains "$output" 'needs root'
    assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
}

@test "the runner fails on a failed test, whatever the suite's exit status" {
    run_suite 'echo 1..1; echo not ok 1 - a; echo "# the reason"'
    assert_failure_because 'the reason'
}

@test "the runner fails a suite that dies, hangs, has no plan or falls short of it" {
    run_suite 'echo 1..1; echo ok 1; exit 23'
    assert_failure_because 'exited with status 23'
    TEST_TIMEOUT=0.1 run_suite 'exec sleep 60'
    assert_failure_because 'took more than'
    run_suite 'echo ok 1'
    assert_failure_because 'printed no plan'
    run_suite 'echo 1..2; echo ok 1'
    assert_failure_because 'ran 1 of 2 planned tests'
}

@test "with TEST_RETRY, a suite gets one more run, and its first failure is still shown" {
    TEST_RETRY=1 run_suite "echo 1..1; mkdir '$PWD/once' && echo not ok 1 - unlucky || echo ok 1"
    assert_equal "$status/${lines[-1]}" '0/1 passed, 0 failed'
    assert_matches "$output" 'unlucky.*Run twice'
    TEST_RETRY=1 run_suite 'echo 1..1; echo not ok 1 - broken'
    assert_failure_because broken
}

@test "the runner fails a unit test that was not built" {
    touch absent_test.c
    run "$ROOT/tests/run" absent_test.c
    assert_failure_because 'exited with status 127'
}

# write_source FILE HEADER...: writes a C file that includes the headers.
write_source() {
    mkdir -p "$(dirname "$1")"
    printf '#include "%s"\n' "${@:2}" >"$1"
}

@test "the include lint names an include that goes against the direction of the layers" {
    write_source src/profile/a.c base/str.h process/maps.h
    run -1 "$ROOT/scripts/check-includes" src/profile/a.c
    assert_equal "$output" 'src/profile/a.c:2: profile/ must not include process/'
}

@test "the include lint holds a sub-folder to its parent's rule, also through a relative path" {
    write_source src/php/stack/a.c php/layout.h process/wait/lock.h unwind/cfi.h ../../capture/a.h
    run -1 "$ROOT/scripts/check-includes" src/php/stack/a.c
    assert_equal "$output" 'src/php/stack/a.c:3: php/ must not include unwind/
src/php/stack/a.c:4: php/ must not include capture/'
}

@test "the include lint lets formats include formats/io, but not the reverse" {
    write_source src/formats/pprof/a.c formats/io/a.h formats/folded.h
    write_source src/formats/io/a.c formats/io/b.h formats/pprof/a.h
    run -1 "$ROOT/scripts/check-includes" src/formats/*/a.c
    assert_equal "$output" 'src/formats/io/a.c:2: formats/io/ must not include formats/'
}

@test "the include lint refuses a folder that has no rule" {
    write_source src/new/a.c base/str.h
    run ! "$ROOT/scripts/check-includes" src/new/a.c
    assert_contains "$output" 'src/new has no place in the table'
}

@test "the include lint keeps the extension's folders from including its globals or each other" {
    write_source ext/src/globals.h base/buffer.h
    write_source ext/src/trace/a.c profile/edges.h globals.h sample/timer.h
    run -1 "$ROOT/scripts/check-includes" ext/src/globals.h ext/src/trace/a.c
    assert_equal "$output" 'ext/src/trace/a.c:2: trace/ must not include globals.h
ext/src/trace/a.c:3: trace/ must not include sample/'
}

@test "the include lint finds a cycle among the extension's modules, x.c and x.h being one" {
    write_source ext/src/store/a.c store/a.h store/b.h
    write_source ext/src/store/b.h store/c.h
    run -0 "$ROOT/scripts/check-includes" ext/src/store/a.c
    write_source ext/src/store/c.c store/a.h
    run -1 "$ROOT/scripts/check-includes" ext/src/store/a.c
    assert_equal "$output" 'ext/src: these modules include each other in a cycle: store/a store/b store/c'
}

@test "only packages of which no alternative is installed count as missing" {
    command -v dpkg-query || skip 'needs Debian or Ubuntu'
    mkdir -p scripts/packages
    cp "$ROOT"/scripts/{need-packages,lib.bash} scripts
    printf '%s\n' '# comment' 'bash # why' awk 'absent-a | dpk?' 'absent-b | absent-c' >scripts/packages/list
    run -1 scripts/need-packages --check list
    assert_equal "${lines[0]}" 'need-packages: missing packages: absent-b'
}
