--TEST--
xhprof_pprof() warns if its result would pass memory_limit, and works once that is raised
--SKIPIF--
<?php if (getenv('USE_ZEND_ALLOC') === '0') die("skip memory_limit needs PHP's allocator");
--INI--
memory_limit=5M
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
function down($n) { $n && down($n - 1); }
xhprof_enable(0, ['call_paths' => true]);
down(5000);
xhprof_disable();
$ballast = str_repeat('x', 1900000);
var_dump(xhprof_pprof());
ini_set('memory_limit', '-1');
between('compressed bytes', 10000, 300000, strlen(xhprof_pprof()));
var_dump(strlen(gunzip(xhprof_pprof())) > 12000000);
--EXPECTF--
Warning: xhprof_pprof(): The call paths do not fit in memory_limit; raise it and call again in %s
NULL
bool(true)
