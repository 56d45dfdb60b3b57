--TEST--
With xhprof.tracing = 0, a sample in a Fiber shows its builtin and who resumed it
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip Fibers came with PHP 8.1");
--INI--
opcache.jit=off
xhprof.tracing=0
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
