<?php
// For host.c. A request for /ACTION/NAME runs the function ACTION.

class Store { public static array $kept = []; }

function park(string $name): void { sleep(600); }

function naps(string $name): void { array_map('park', [$name]); }

function hoards(string $megabytes): void {
    while (memory_get_usage() < (int) $megabytes << 20) Store::$kept[] = str_repeat('x', 2000);
    park($megabytes);
}

function autoloads(string $name): void {
    $rows = array_map(fn (int $i): string => str_repeat('x', 2000), range(1, 1000));
    spl_autoload_register(function () use ($rows): void {});
    unset($rows);
    park($name);
}

function fetches(string $port): void { file_get_contents("http://127.0.0.1:$port/slow?key=secret"); }

function a2(): int { for ($i = $sum = 0; $i < 2000; $i++) $sum += $i; return $sum; }
function b2(): int { for ($i = $sum = 0; $i < 2000; $i++) $sum -= $i; return $sum; }
function a1(string $rounds): void { for ($i = 0; $i != $rounds; $i++) a2(); }
function b1(string $rounds): void { for ($i = 0; $i != $rounds; $i++) b2(); }

function stalls(string $name): void { file_exists('stall') ? park($name) : usleep(1000); }

[, $action, $argument] = explode('/', strtok($_SERVER['REQUEST_URI'], '?'));
$action($argument);
