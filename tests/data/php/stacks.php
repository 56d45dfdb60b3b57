<?php
// Usage: php stacks.php SCENARIO. Each comes to rest in a known place. Tests find the lines that
// they expect by the comments at their ends.

function park() {
    echo "ready\n";
    sleep(600); // in park
}

class Cache {
    public function lock($path) {
        $holder = fopen($path, 'c');
        flock($holder, LOCK_EX);
        $waiter = fopen($path, 'c');
        echo "ready\n";
        flock($waiter, LOCK_EX); // in lock
    }
}
function in_flock() {
    array_map([new Cache, 'lock'], ['cache.lock']); // in in_flock
}

class Base {
    public function inherited() { (function () { $this->missing(); })(); }
    public function __call($name, $arguments) { Factory::absent(); }
}
class Factory {
    public static function __callStatic($name, $arguments) {
        (new class { public function run() { eval('require __DIR__ . "/lib/part.php";'); } })->run();
    }
}
class Derived extends Base {}
function with_every_name() { (new Derived)->inherited(); }

function inner() {
    yield 1;
    park(); // in inner
}
function middle() {
    yield from inner(); // in middle
}
function outer() {
    yield from middle(); // in outer
}
function in_generators() {
    foreach (outer() as $value) {} // in in_generators
}
function in_iterator() { iterator_to_array(outer()); }
function relay($left) { yield from $left ? relay($left - 1) : inner(); }
function in_many_generators() { foreach (relay(11) as $value) {} }

function task() { Fiber::suspend(); array_map('park', [1]); }
function in_fiber() {
    $fiber = new Fiber('task');
    $fiber->start();
    $fiber->resume();
}

function on_warning() { park(); }
function compare($a, $b) { return $undefined; }
function in_error_handler() {
    set_error_handler('on_warning');
    $pair = [1, 2];
    usort($pair, 'compare');
}

class Mortal { public function __destruct() { park(); } }
function in_destructor() {
    $mortal = new Mortal;
    throw new Exception;
}

function at_shutdown() { register_shutdown_function('park'); }

function descend($depth) { $depth ? descend($depth - 1) : park(); }
function deep() { descend(30000); }

function spin() {
    echo "ready\n";
    for ($i = 0; ; $i = ($i * 3 + 1) % 1000) {} // in spin
}
function spinning() {
    array_map('spin', [1]); // in spinning
}

function hot($count) {
    // Only the last turn sleeps. An `if` for that would leave the JIT's trace.
    for ($i = 1; $i <= $count; $i++) {
        usleep(intdiv($i, $count) * 600000000); // in hot
    }
}
function in_hot_loop() { echo "ready\n"; array_map('hot', [500]); }

try {
    $argv[1](); // in main
} catch (Exception $ignored) {
}
