--TEST--
Backtraces, random numbers, errors and object ids are as without a run
--FILE--
<?php
require __DIR__ . '/check.inc';
function probe() {
    mt_srand(1);
    $frames = array_map(fn () => array_column(debug_backtrace(), 'function'), [1]);
    return [$frames, mt_rand(), error_get_last(), spl_object_id(new stdClass()), array_keys(get_defined_vars())];
}
$expected = probe();
xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY, ['call_paths' => true]);
same('traced', $expected, probe());
xhprof_disable();
xhprof_sample_enable();
same('sampled', $expected, probe());
echo "ends with the sampler on\n";
--EXPECT--
ends with the sampler on
