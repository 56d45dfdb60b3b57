--TEST--
Each job has its own allocations, while the program traces itself
--FILE--
<?php
require __DIR__ . '/allocations.inc';
[$output, $runs] = track(<<<'PHP'
<?php
function keep($size) { $GLOBALS['kept'][] = str_repeat('x', $size); }
xhprof_enable();
foreach ([2, 4] as $mib) {
    xhprof_job_begin("job $mib");
    keep($mib << 20);
    xhprof_job_end();
    keep(1 << 20);
}
echo xhprof_disable()['main()==>keep']['ct'];
PHP);
same('traced calls', '4', $output);
same('jobs', ['job 2', 'job 4'], array_map(fn ($run) => $run['meta']['labels']['job'], $runs));
near('the first', 2 * MIB, bytes($runs[0], 'live', 'keep'));
near('the second', 4 * MIB, bytes($runs[1], 'live', 'keep'));
echo "done\n";
--EXPECT--
done
