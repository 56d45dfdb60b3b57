--TEST--
A trace is complete after PHP runs out of memory inside a builtin
--SKIPIF--
<?php if (getenv('USE_ZEND_ALLOC') === '0') die("skip memory_limit needs PHP's allocator");
--INI--
display_errors=0
memory_limit=16M
--FILE--
<?php
require __DIR__ . '/check.inc';
function hog($size) { return str_repeat('x', $size); }
function collect() { show(xhprof_disable()); }
register_shutdown_function('collect');
xhprof_enable(XHPROF_FLAGS_MEMORY);
array_map('hog', [64 << 20]);
--EXPECT--
array_map==>hog 1
hog==>str_repeat 1
main()==>array_map 1
main()==>collect 1
