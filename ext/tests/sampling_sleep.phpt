--TEST--
Sampling shows a blocking builtin without cutting it short, and sample times are multiples of the interval
--FILE--
<?php
require __DIR__ . '/check.inc';
$pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
[$read, $none] = [[$pair[0]], null];
$start = microtime(true);
xhprof_sample_enable();
same('seconds left unslept', 0, sleep(1));
same('streams ready', 0, stream_select($read, $none, $none, 0, 400000));
$samples = xhprof_sample_disable();
$end = microtime(true);
between('seconds', 1.39, INF, $end - $start);
$counts = array_count_values($samples);
between('samples in sleep', 8, count($samples), $counts['main()==>sleep']);
between('samples in stream_select', 2, count($samples), $counts['main()==>stream_select']);
foreach (array_keys($samples) as $i => $time) {
    same("form of $time", 1, preg_match('/^\d+\.\d00000$/', $time));
    between("time of sample $i", $start + $i / 10 - 0.001, $end + 0.001, (float) $time);
}
echo "done\n";
--EXPECT--
done
