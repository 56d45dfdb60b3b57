--TEST--
With xhprof.tracing = 0, signals wait for pcntl_signal_dispatch(), and sampling goes on after a fork
--SKIPIF--
<?php if (!function_exists('pcntl_fork') || !function_exists('posix_kill')) die("skip this PHP has no pcntl");
--INI--
opcache.jit=off
xhprof.tracing=0
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
pcntl_signal(SIGUSR1, function () { echo "handled\n"; });
xhprof_sample_enable();
posix_kill(getmypid(), SIGUSR1);
burn(30000);
echo "dispatching\n";
pcntl_signal_dispatch();
pcntl_async_signals(true);
posix_kill(getmypid(), SIGUSR1);
$child = pcntl_fork();
nap_through_ticks();
$child && pcntl_waitpid($child, $status);
between('samples after the fork', 10, PHP_INT_MAX, array_count_values(xhprof_sample_disable())['main()==>nap_through_ticks==>usleep'] ?? 0);
echo $child ? "parent\n" : "child\n";
--EXPECT--
dispatching
handled
handled
child
parent
