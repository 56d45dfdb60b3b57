--TEST--
A destructor is shown as called by the function that released the object
--FILE--
<?php
require __DIR__ . '/check.inc';
class Thing { public $self; function __destruct() { getmypid(); } }
function release() { $thing = new Thing(); $thing = null; }
function cycle() { $thing = new Thing(); $thing->self = $thing; }
xhprof_enable();
release();
cycle();
gc_collect_cycles();
show(xhprof_disable());
--EXPECT--
Thing::__destruct==>getmypid 2
gc_collect_cycles==>Thing::__destruct 1
main()==>cycle 1
main()==>gc_collect_cycles 1
main()==>release 1
release==>Thing::__destruct 1
