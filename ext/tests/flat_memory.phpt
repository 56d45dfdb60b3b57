--TEST--
The profiler's memory does not grow with the number of calls or of runs
--SKIPIF--
<?php if (getenv('USE_ZEND_ALLOC') === '0') die("skip a memory checker holds on to freed memory");
--FILE--
<?php
require __DIR__ . '/check.inc';
class Scope { }
function job() { getmypid(); }
function cycle($times) {
    for ($i = 0; $i < $times; $i++) {
        xhprof_enable($i % 8, ['ignored_functions' => ['absent'], 'call_paths' => $i % 2 === 1]);
        job();
        xhprof_disable();
        xhprof_pprof();
        if ($i % 100 === 0) {
            xhprof_sample_enable();
            xhprof_sample_disable();
        }
    }
}
cycle(1000);
[$heap, $resident] = [memory_get_usage(), resident()];
cycle(20000);
xhprof_enable(0, ['call_paths' => true]);
for ($i = 0; $i < 300000; $i++) {
    job();
    // Not on PHP 8.0, which itself leaks a few bytes for each rebound closure when any observer is loaded.
    PHP_VERSION_ID < 80100 || (function () {})->bindTo(null, Scope::class)();
}
between('growth of the heap', -PHP_INT_MAX, 64 << 10, memory_get_usage() - $heap);
between('growth of the process', -PHP_INT_MAX, 512 << 10, resident() - $resident);
show(xhprof_disable(), '/job/');
--EXPECT--
job==>getmypid 300000
main()==>job 300000
