--TEST--
Sampling goes on in a forked child, and signals still reach the program
--SKIPIF--
<?php if (!function_exists('pcntl_fork') || !function_exists('posix_kill')) die("skip this PHP has no pcntl");
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function spin() { for ($i = $x = 0; $i < 10000000; $i++) { $x ^= $i; } return $x; }
xhprof_sample_enable();
nap_through_ticks();
$child = pcntl_fork();
for ($end = cpu_used() + 100000; cpu_used() < $end;) {
    spin();
}
$child && pcntl_waitpid($child, $status);
pcntl_sigprocmask(SIG_BLOCK, [SIGUSR1]);
posix_kill(getmypid(), SIGUSR1);
same('the signal', SIGUSR1, pcntl_sigwaitinfo([SIGUSR1]));
$counts = array_count_values(xhprof_sample_disable());
between('samples before the fork', 1, PHP_INT_MAX, $counts['main()==>nap_through_ticks==>usleep']);
between('samples after it', 30, PHP_INT_MAX, $counts['main()==>spin']);
echo $child ? "parent\n" : "child\n";
--EXPECT--
child
parent
