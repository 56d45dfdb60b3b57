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

@test "the runner fails a unit test that was not built" {
    touch absent_test.c
    run "$ROOT/tests/run" absent_test.c
    assert_failure_because 'exited with status 127'
}

@test "an include against the flow is named" {
    mkdir -p src/profile
    printf '#include "base/str.h"\n#include "process/maps.h"\n' >src/profile/a.c
    run -1 "$ROOT/scripts/check-includes" src/profile/a.c
    assert_equal "$output" 'src/profile/a.c:2: profile/ must not include process/'
}

@test "only packages of which no alternative is installed count as missing" {
    command -v dpkg-query || skip 'needs Debian or Ubuntu'
    mkdir -p scripts/packages
    cp "$ROOT"/scripts/{need-packages,lib.bash} scripts
    printf '%s\n' '# comment' 'bash # why' awk 'absent-a | dpk?' 'absent-b | absent-c' >scripts/packages/list
    run -1 scripts/need-packages --check list
    assert_equal "${lines[0]}" 'need-packages: missing packages: absent-b'
}
