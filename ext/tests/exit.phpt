--TEST--
After exit, shutdown functions and destructors are shown as called by main()
--FILE--
<?php
require __DIR__ . '/check.inc';
class Local { function __destruct() { getmypid(); } }
class Last { function __destruct() { show(xhprof_disable(), '/^(?!.*(Local|exit)).*==>/'); } }
function leave() { exit(0); }
function outer() { $local = new Local(); array_map('leave', [1]); }
function goodbye() { getmypid(); }
register_shutdown_function('goodbye');
$last = new Last();
xhprof_enable();
outer();
--EXPECT--
array_map==>leave 1
goodbye==>getmypid 1
main()==>Last::__destruct 1
main()==>goodbye 1
main()==>outer 1
outer==>array_map 1
