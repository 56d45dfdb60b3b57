--TEST--
Past two million call paths, new ones are counted as "(truncated)", and the edges stay exact
--SKIPIF--
<?php if (getenv('USE_ZEND_ALLOC') === '0') die("skip too slow under a memory checker");
--INI--
memory_limit=-1
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
function a($n) { $n-- && [a($n), b($n), c($n), d($n)]; }
function b($n) { $n-- && [a($n), b($n), c($n), d($n)]; }
function c($n) { $n-- && [a($n), b($n), c($n), d($n)]; }
function d($n) { $n-- && [a($n), b($n), c($n), d($n)]; }
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS, ['call_paths' => true]);
a(10);
b(10);
$profile = xhprof_disable();
same('calls', 1 + 2 * intdiv(4 ** 11 - 1, 3), array_sum(array_column($profile, 'ct')));
var_dump(str_contains(gunzip(xhprof_pprof()), '(truncated)'));
--EXPECT--
bool(true)
