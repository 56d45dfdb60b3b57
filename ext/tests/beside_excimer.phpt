--TEST--
Excimer and xhprof both get their samples and counts when they run together
--SKIPIF--
<?php if (!extension_loaded('excimer')) die("skip this PHP has no Excimer");
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function work() { burn(100000); }
$excimer = new ExcimerProfiler();
$excimer->setPeriod(0.001);
$excimer->start();
xhprof_sample_enable();
work();
between('our samples', 20, PHP_INT_MAX, count(preg_grep('/^main\(\)==>work==>burn/', xhprof_sample_disable())));
between('its samples', 2, PHP_INT_MAX, count($excimer->flush()));
xhprof_enable();
work();
show(xhprof_disable(), '/work/');
between('its samples during a trace', 2, PHP_INT_MAX, count($excimer->flush()));

// Wait for the threads that Excimer starts for its ticks: one that outlives its unloading crashes PHP.
unset($excimer);
for ($quiet = 0; $quiet < 10; usleep(2000)) {
    $quiet = count(glob('/proc/self/task/*')) <= 2 ? $quiet + 1 : 0;
}
--EXPECT--
main()==>work 1
work==>burn 1
