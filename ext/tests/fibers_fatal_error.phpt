--TEST--
A fatal error in a Fiber ends the traced calls of that Fiber and of its resumer
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100 || getenv('ASAN_OPTIONS') && getenv('LD_PRELOAD')) die("skip needs Fibers, and no AddressSanitizer, which can't follow a jump on their stacks");
--INI--
display_errors=0
--FILE--
<?php
require __DIR__ . '/check.inc';
function task() { Fiber::suspend(); eval('class Twice {} class Twice {}'); }
function drive($fiber) { $fiber->start(); $fiber->resume(); }
function collect() { show(xhprof_disable(), '/==>(task|collect|drive)/'); }
register_shutdown_function('collect');
xhprof_enable();
drive(new Fiber('task'));
--EXPECT--
Fiber::resume==>task 1
Fiber::start==>task 1
main()==>collect 1
main()==>drive 1
