<?php
// A front controller. /checkout calls a backend that never answers while it holds the cache's lock,
// which every other page needs.

class Cache {
    public static function lock() {
        $file = fopen(getenv('SITE_STATE') . '/cache.lock', 'c');
        flock($file, LOCK_EX);
        return $file;
    }
}

function charge() {
    $socket = getenv('SITE_STATE') . '/backend.sock';
    $backend = stream_socket_server("unix://$socket");
    $call = curl_init('http://localhost/charge');
    curl_setopt_array($call, [CURLOPT_UNIX_SOCKET_PATH => $socket, CURLOPT_PROXY => '']);
    curl_exec($call);
}

function nap() { sleep(600); }

switch (strtok($_SERVER['REQUEST_URI'], '?')) {
    case '/quick':
        echo 'done';
        break;
    case '/checkout':
        $lock = Cache::lock();
        charge();
        break;
    case '/cart':
        Cache::lock();
        break;
    default:
        nap();
}
