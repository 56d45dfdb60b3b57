--TEST--
Tracing and sampling do not change backtraces, random numbers, the last error or object ids
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function probe() {
    usleep(100000);
    $frames = array_map(fn () => array_column(debug_backtrace(), 'function'), [1]);
    return [$frames, mt_rand(), error_get_last(), spl_object_id(new stdClass()), array_keys(get_defined_vars())];
}
mt_srand(1);
$expected = probe();

mt_srand(1);
xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY, ['call_paths' => true]);
same('traced', $expected, probe());
show(xhprof_disable(), '/==>probe/');

mt_srand(1);
xhprof_sample_enable();
same('sampled', $expected, probe());
between('samples in probe', 1, PHP_INT_MAX, count(preg_grep('/==>probe/', xhprof_sample_disable())));

xhprof_sample_enable();
echo "ends with the sampler on\n";
--EXPECT--
main()==>probe 1
ends with the sampler on
