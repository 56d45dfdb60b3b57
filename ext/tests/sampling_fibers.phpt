--TEST--
A sample in a Fiber shows who resumed it, with the Fiber's own recursion depth
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip Fibers came with PHP 8.1");
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function numbers() { usleep(50000); yield 1; }
function task($fiber) { if ($fiber) { $fiber->resume(); } else { Fiber::suspend(); foreach (numbers() as $n); } }
show_stacks(1, '/usleep$/', function () {
    $fiber = new Fiber('task');
    xhprof_sample_enable();
    $fiber->start(null);
    task($fiber);
    return xhprof_sample_disable();
});
--EXPECT--
main()==>task==>Fiber::resume==>task==>numbers==>usleep
