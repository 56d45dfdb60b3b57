--TEST--
With xhprof.gc_frame, the garbage collector is a call in traces, call paths and samples
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
class Node { public $self; }
class Slow extends Node { function __destruct() { usleep(50000); } }
function litter() {
    $node = new Slow;
    $node->self = $node;
    for ($runs = gc_status()['runs']; gc_status()['runs'] === $runs;) {
        $node = new Node;
        $node->self = $node;
    }
}
xhprof_enable();
litter();
show(xhprof_disable(), '/garbage|==>Slow/');

ini_set('xhprof.gc_frame', '1');
xhprof_enable(0, ['call_paths' => true]);
litter();
show(xhprof_disable(), '/garbage|==>Slow/');
echo implode("\n", preg_grep('/usleep/', array_keys(read_pprof(xhprof_pprof())[0]))), "\n";

show_stacks(1, '/usleep/', function () {
    xhprof_sample_enable();
    litter();
    return xhprof_sample_disable();
});
--EXPECT--
litter==>Slow::__destruct 1
(garbage collector)==>Slow::__destruct 1
litter==>(garbage collector) 1
main();litter;(garbage collector);Slow::__destruct;usleep
main()==>litter==>(garbage collector)==>Slow::__destruct==>usleep
