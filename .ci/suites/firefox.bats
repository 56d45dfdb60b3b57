#!/usr/bin/env bats
# The page's tests in Firefox. `make test` runs them in Chromium.

@test "the page passes its tests in Firefox" {
    TEST_BROWSER=firefox "$BATS_TEST_DIRNAME/../../tests/suites/web" >"$BATS_TEST_TMPDIR/tap"
    grep -v '^ok [^#]*$' "$BATS_TEST_TMPDIR/tap"
    grep -q '^ok ' "$BATS_TEST_TMPDIR/tap" && ! grep -q '^not ok' "$BATS_TEST_TMPDIR/tap"
}
