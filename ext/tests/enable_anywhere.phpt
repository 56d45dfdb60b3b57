--TEST--
A run may start and stop at any depth, again and again, and sees functions that ran before it
--FILE--
<?php
require __DIR__ . '/check.inc';
class Early { static function method() { getmypid(); } }
function work() { Early::method(); }
function start() { xhprof_enable(); work(); }
function boot($depth) { $depth ? array_map('boot', [$depth - 1]) : start(); }
function again() { xhprof_enable(XHPROF_FLAGS_CPU); xhprof_sample_enable(); }
function stop() { return xhprof_disable(); }
function finish() { return stop(); }
var_dump(xhprof_disable(), xhprof_sample_disable());
work();
for ($run = 0; $run < 3; $run++) {
    boot($run);
    again();
    $nothing = xhprof_sample_disable();
    work();
    $runs[] = finish();
    $copies[] = serialize(end($runs));
}
var_dump($nothing, xhprof_disable());
same('profiles after later runs', $copies, array_map('serialize', $runs));
same('keys of the first and last run', array_keys($runs[0]), array_keys($runs[2]));
same('metrics', ['ct', 'wt'], array_keys($runs[2]['main()']));
show($runs[2]);
--EXPECT--
NULL
NULL
NULL
NULL
Early::method==>getmypid 2
again==>xhprof_enable 1
again==>xhprof_sample_enable 1
finish==>stop 1
main()==>again 1
main()==>finish 1
main()==>work 2
main()==>xhprof_sample_disable 1
work==>Early::method 2
