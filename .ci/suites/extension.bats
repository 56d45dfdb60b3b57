#!/usr/bin/env bats
# The extension on each supported PHP, beside other extensions, and under the sanitizers.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
    built=${XHSTACK_BUILD:-build}/xhprof.so
    extension=$BATS_TEST_TMPDIR/xhprof.so
}

# passes COMMAND...: for a command that prints TAP.
passes() {
    "$@" >"$BATS_TEST_TMPDIR/tap"
    grep -v '^ok [^#]*$' "$BATS_TEST_TMPDIR/tap"
    grep -q '^ok ' "$BATS_TEST_TMPDIR/tap" && ! grep -q '^not ok' "$BATS_TEST_TMPDIR/tap"
}

builds_and_passes_on() {
    scripts/with-php "$1" scripts/build-extension "$extension"
    passes scripts/with-php "$1" scripts/run-phpt "$extension" plain jit
}

@test "the extension builds and passes its tests on PHP 8.0" {
    builds_and_passes_on 8.0
}

@test "the extension builds and passes its tests on PHP 8.1" {
    builds_and_passes_on 8.1
}

@test "the extension builds and passes its tests on PHP 8.4" {
    builds_and_passes_on 8.4
}

@test "the extension builds and passes its tests on PHP 8.5" {
    builds_and_passes_on 8.5
}

@test "the extension passes its tests on PHP 8.2 with the function JIT, and without the TSC" {
    passes scripts/run-phpt "$built" function-jit monotonic
}

@test "the extension passes its tests with Xdebug loaded" {
    # Installing the package would switch it on for every PHP program on the machine.
    (
        cd "$BATS_TEST_TMPDIR"
        apt-get download -qq -o APT::Sandbox::User=root "php$(php-config --version | cut -d . -f 1,2)-xdebug"
        dpkg --extract ./*.deb xdebug
    )
    passes scripts/run-phpt "$built" "beside=$BATS_TEST_TMPDIR/xdebug$(php-config --extension-dir)/xdebug.so"
}

@test "the extension passes its tests under ASan and UBSan, without PHP's allocator" {
    scripts/build-extension "$extension" -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
    passes scripts/run-phpt "$extension" sanitized
}

@test "xhstack run says when the extension does not fit a PHP" {
    run scripts/with-php 8.1 "${built%/*}/xhstack" run -- php -r 'echo "ran";'
    ((status == 1))
    [[ $output == 'xhstack: the extension '*' does not fit php, which is PHP 8.1.'*'phpize'* ]]
}
