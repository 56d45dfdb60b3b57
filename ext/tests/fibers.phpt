--TEST--
A traced Fiber has its own stack and recursion depth, and gains no time while it is suspended
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip Fibers came with PHP 8.1");
--FILE--
<?php
require __DIR__ . '/check.inc';
function step() { getmypid(); }
function pause() { Fiber::suspend(); }
function task() { step(); pause(); step(); usleep(20000); }
function nest($start) { $start ? $start->start(null) : step(); }
[$a, $b, $c] = [new Fiber('task'), new Fiber('task'), new Fiber('nest')];
xhprof_enable(XHPROF_FLAGS_CPU);
$a->start();
$b->start();
usleep(200000);
$a->resume();
$b->resume();
nest($c);
$profile = xhprof_disable();
show($profile);
between('wt of pause', 0, $profile['main()']['wt'] - 239000, $profile['task==>pause']['wt']);
between('wt of resume', 40000, PHP_INT_MAX, $profile['main()==>Fiber::resume']['wt']);
--EXPECT--
Fiber::resume==>task 2
Fiber::start==>nest 1
Fiber::start==>task 2
main()==>Fiber::resume 2
main()==>Fiber::start 2
main()==>nest 1
main()==>usleep 1
nest==>Fiber::start 1
nest==>step 1
pause==>Fiber::suspend 2
step==>getmypid 5
task==>pause 2
task==>step 4
task==>usleep 2
