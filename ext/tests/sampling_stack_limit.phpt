--TEST--
Sampling stops, and logs why, when its distinct stacks take more than 48 MB
--INI--
xhprof.sampling_interval=100
xhprof.sampling_limit=2000000
memory_limit=128M
--FILE--
<?php
require __DIR__ . '/check.inc';
ini_set('error_log', $log = scratch() . '/log');
$name = str_repeat('n', 100000);
eval("function $name(\$n) { usleep(1000); \$n && !is_file('$log') && $name(\$n - 1); }");
xhprof_sample_enable();
$name(5000);
between('samples', 1, 99999, count(xhprof_sample_disable()));
echo file_get_contents($log);
--EXPECTF--
[%s] xhprof: sampling stopped at the limit of 48 MB of distinct stacks; call xhprof_sample_disable() sooner, or lower xhprof.sampling_depth
