--TEST--
A fatal error in a builtin's callback ends every traced call before the shutdown functions run
--INI--
display_errors=0
--FILE--
<?php
require __DIR__ . '/check.inc';
function inner() { eval('class Twice {} class Twice {}'); }
function collect() { show(xhprof_disable(), '/^(?!.*eval).*==>/'); }
register_shutdown_function('collect');
xhprof_enable();
array_map('inner', [1]);
--EXPECT--
array_map==>inner 1
main()==>array_map 1
main()==>collect 1
