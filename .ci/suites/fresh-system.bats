# Proves the set-up that the README promises, on systems that hold nothing else. The tests build on
# one another, and use the last commit. RELEASE=trixie tries another Debian release.

setup_file() {
    export ROOT=$BATS_TEST_DIRNAME/../.. RELEASE=${RELEASE:-bookworm}
    export DESKTOP=$BATS_FILE_TMPDIR/desktop SERVER=$BATS_FILE_TMPDIR/server

    "$ROOT/scripts/debian-root" create "$DESKTOP" "$RELEASE" git make sudo
    inside "$DESKTOP" root 'useradd --create-home user'
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$DESKTOP/etc/sudoers.d/user"
    git clone --quiet --bare --no-hardlinks "$ROOT" "$DESKTOP/srv/xhstack.git"
    inside "$DESKTOP" root 'chown -R user /srv/xhstack.git; rm -r /var/lib/apt/lists/*'
    on_desktop 'git clone --quiet file:///srv/xhstack.git'
}

# inside SYSTEM USER SCRIPT: runs the script in a login shell, as process 1 of a namespace.
inside() {
    unshare --pid --kill-child --mount-proc "$ROOT/scripts/debian-root" enter "$1" \
        setpriv --reuid "$2" --regid "$2" --init-groups --reset-env bash -lec "cd; $3" </dev/null 3>&-
}

on_desktop() {
    inside "$DESKTOP" user "$1"
}

# both_jobs SYSTEM USER: profiles a PHP script, and dumps and samples a process.
both_jobs() {
    echo '<?php function nap() { usleep(1000); } nap(); nap();' >"$1/tmp/nap.php"
    run inside "$1" "$2" 'xhstack run -o nap.xhprof -- php /tmp/nap.php; xhstack report --format json nap.xhprof'
    [[ $status == 0 && $output =~ \"nap\",[[:space:]]*\"calls\":\ ?2, && $output != *Warning* ]] || return

    # Exec makes xhstack the target's parent, which also satisfies Yama.
    local sleeper='sleep 600 & until grep -q nanosleep /proc/$!/wchan; do :; done'
    run inside "$1" "$2" "$sleeper; exec xhstack \$!"
    [[ $status == 0 && $output == *clock_nanosleep*__libc_start_main* ]] || return
    run inside "$1" "$2" "$sleeper; exec xhstack record -p \$! -n 2000 -r max"
    [[ $status == 0 && $output =~ 2,?000 && $output == *clock_nanosleep* ]]
}

@test "plain make names the missing packages and installs none" {
    run on_desktop 'make -C xhstack'
    [[ $status != 0 && $output == *"missing packages: "*meson*libdw-dev*php-dev* ]]
    [[ ! -e $DESKTOP/usr/bin/meson ]]
}

@test "make demo sets itself up for an ordinary user, and leaves nothing running" {
    run on_desktop 'make -C xhstack demo; echo processes: /proc/[0-9]*'
    [[ $status == 0 && $output == *PhpParser*aeMain*redis.html* ]]
    [[ ${lines[-1]} == 'processes: /proc/1' ]]
    [[ -s $DESKTOP/home/user/xhstack/build/demo/redis.html && ! -e $DESKTOP/usr/sbin/policy-rc.d ]]
}

@test "make deb builds two packages that lintian passes" {
    on_desktop 'make -C xhstack deb; cp xhstack/build/deb/*.deb /tmp'
    local packages=("$DESKTOP"/tmp/*.deb)
    ((${#packages[@]} == 2))
    lintian --allow-root --fail-on error,warning "${packages[@]}"
}

@test "an install into a prefix profiles PHP and samples a process, with the checkout gone" {
    on_desktop 'make -C xhstack install PREFIX=~/.local; rm -rf xhstack'
    both_jobs "$DESKTOP" user
}

@test "the Debian packages profile PHP and sample a process on a fresh system" {
    "$ROOT/scripts/debian-root" create "$SERVER" "$RELEASE" php-cli
    cp "$DESKTOP"/tmp/*.deb "$SERVER/tmp"
    inside "$SERVER" root 'apt-get install -qq --no-install-recommends /tmp/*.deb'
    inside "$SERVER" root 'php --ri xhprof'
    both_jobs "$SERVER" root
}

@test "removing the packages leaves PHP as it was" {
    inside "$SERVER" root 'dpkg --remove xhstack php-xhstack'
    run inside "$SERVER" root 'php -m'
    [[ $status == 0 && $output == *Core* && $output != *xhprof* ]]
}
