--TEST--
A resumed Fiber's call paths continue under the function that resumed it
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip Fibers came with PHP 8.1");
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
function wait() { Fiber::suspend(); getmypid(); }
function task() { wait(); }
$fiber = new Fiber('task');
xhprof_enable(0, ['call_paths' => true, 'ignored_functions' => 'Fiber::suspend']);
$fiber->start();
$fiber->resume();
check_consistency(xhprof_disable());
show_paths(read_pprof(xhprof_pprof())[0]);
--EXPECT--
main() 1
main();Fiber::resume 1
main();Fiber::resume;task 1
main();Fiber::resume;task;wait 0
main();Fiber::resume;task;wait;getmypid 1
main();Fiber::start 1
main();Fiber::start;task 1
main();Fiber::start;task;wait 1
