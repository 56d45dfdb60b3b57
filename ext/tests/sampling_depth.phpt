--TEST--
xhprof.sampling_depth keeps the innermost frames; without it any depth is kept
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function down($n) { $n ? down($n - 1) : usleep(50000); }
function sample() {
    xhprof_sample_enable();
    down(10000);
    return preg_grep('/usleep$/', xhprof_sample_disable());
}
show_stacks(1, '//', fn () => array_map(fn ($stack) => substr_count($stack, '==>'), sample()));
ini_set('xhprof.sampling_depth', '2');
show_stacks(1, '//', 'sample');
--EXPECT--
10002
down@10000==>usleep
