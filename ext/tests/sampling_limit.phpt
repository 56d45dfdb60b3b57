--TEST--
Sampling stops at xhprof.sampling_limit, and logs that without calling the program's error handler
--INI--
xhprof.sampling_interval=1000
xhprof.sampling_limit=20
--FILE--
<?php
require __DIR__ . '/check.inc';
ini_set('error_log', $log = scratch() . '/log');
set_error_handler(function () { echo "called\n"; });
xhprof_sample_enable();
usleep(100000);
usleep(100000);
echo count(xhprof_sample_disable()), "\n", file_get_contents($log);
--EXPECTF--
20
[%s] xhprof: sampling stopped at the limit of 20 samples; call xhprof_sample_disable() sooner, or raise xhprof.sampling_limit
