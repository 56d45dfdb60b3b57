# make install, install-links and uninstall.
# shellcheck disable=SC2016,SC2030,SC2031 # PHP in single quotes; each test has its own variables

load lib/common

# Runs the script behind those targets. `make` itself would rebuild while other tests run.
installer() {
    XHSTACK_BUILD=$BUILD "$ROOT/scripts/install" "$@"
}

files_in() {
    find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort | xargs
}

@test "an install into a prefix works, and uninstall removes all of it" {
    PREFIX="$PWD/my prefix" installer files
    assert_equal "$(files_in 'my prefix')" "bin/xhstack bin/xhstack-php-layout lib/xhstack/xhprof.so \
share/bash-completion/completions/xhstack share/man/man1/xhstack-php-layout.1 \
share/man/man1/xhstack.1 share/zsh/site-functions/_xhstack"

    echo '<?php function nap() { usleep(1000); } nap();' >nap.php
    'my prefix/bin/xhstack' run -o nap.xhprof -- php nap.php
    assert_contains "$(<nap.xhprof)" 'nap==>usleep'

    PREFIX="$PWD/my prefix" installer remove
    assert_equal "$(files_in 'my prefix')" ''
}

@test "a system-wide install lets PHP find the extension by name, within DESTDIR" {
    export PREFIX=/usr/local DESTDIR=$PWD/stage
    run -0 installer files
    assert_contains "$output" 'php.ini: extension=xhprof'
    php -n -d "extension_dir=$DESTDIR$(php-config --extension-dir)" -d extension=xhprof --ri xhprof
    installer remove
    assert_equal "$(files_in stage)" ''
}

@test "another xhprof.so in PHP's folder is neither replaced nor removed" {
    export PREFIX=/usr DESTDIR=$PWD/stage
    theirs=$DESTDIR$(php-config --extension-dir)/xhprof.so
    mkdir -p "${theirs%/*}"
    echo theirs >"$theirs"
    run -0 installer files
    assert_contains "$output" 'php.ini: extension=/usr/lib/xhstack/xhprof.so'
    installer remove
    assert_equal "$(<"$theirs")" theirs
}

@test "the gstack and pstack links never replace a file" {
    export PREFIX=$PWD/prefix
    installer files
    echo theirs >prefix/bin/pstack
    run -1 installer links
    assert_contains "$output" 'bin/pstack already exists'
    run -1 prefix/bin/gstack
    assert_contains "$output" 'Usage: gstack <process-id>'

    installer remove
    assert_equal "$(files_in prefix)" bin/pstack
    assert_equal "$(<prefix/bin/pstack)" theirs
}

@test "install-links needs xhstack to be installed, and can be run twice" {
    export PREFIX=$PWD/prefix
    run -1 installer links
    assert_contains "$output" "run 'make install' first"
    installer files
    installer links
    installer links
    assert_equal "$(readlink prefix/bin/pstack)" xhstack
}

@test "the command, the Debian packages and composer.json describe the same product" {
    assert_contains "$(head -n 1 "$ROOT/debian/changelog")" "($(xhstack --version | cut -d ' ' -f 2))"
    run -0 php -r '$c = json_decode(file_get_contents($argv[1]), true, 9, JSON_THROW_ON_ERROR);
        echo $c["type"], " ", $c["php-ext"]["extension-name"], " ", $c["php-ext"]["build-path"];' \
        "$ROOT/composer.json"
    assert_equal "$output" 'php-ext xhprof ext'
    [[ -f $ROOT/ext/config.m4 ]]
}
