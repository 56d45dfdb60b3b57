--TEST--
The time limit's fatal error ends every traced call before the shutdown functions run
--INI--
display_errors=0
--FILE--
<?php
require __DIR__ . '/check.inc';
function spin() { while (true); }
function collect() { show(xhprof_disable()); }
register_shutdown_function('collect');
set_time_limit(1);
xhprof_enable(XHPROF_FLAGS_CPU);
array_map('spin', [1]);
--EXPECT--
array_map==>spin 1
main()==>array_map 1
main()==>collect 1
