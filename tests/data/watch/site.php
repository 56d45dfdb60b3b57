<?php
// /checkout holds the cache's lock, which /cart needs, until the file "release" exists.

function lock_cache() {
    $file = fopen(getenv('SITE_STATE') . '/cache.lock', 'c');
    flock($file, LOCK_EX);
    return $file;
}

function charge() {
    touch(getenv('SITE_STATE') . '/locked');
    while (!file_exists(getenv('SITE_STATE') . '/release')) {
        usleep(20000);
    }
}

function warm_up() { usleep(300000); }
function build_report() { usleep(900000); }
function hang() { touch(getenv('SITE_STATE') . '/hung.' . getmypid()); sleep(600); }

switch (strtok($_SERVER['REQUEST_URI'], '?')) {
    case '/checkout':
        $lock = lock_cache();
        charge();
        break;
    case '/cart':
        lock_cache();
        break;
    case '/report':
        warm_up();
        build_report();
        break;
    case '/timed':
        file_put_contents(getenv('SITE_STATE') . '/began', sprintf('%.6f', $_SERVER['REQUEST_TIME_FLOAT']));
        build_report();
        break;
    case '/hang':
        hang();
}
echo 'done';
