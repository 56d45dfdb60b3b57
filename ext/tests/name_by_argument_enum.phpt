--TEST--
xhprof.name_by_argument names a call after an enum's case
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip enums came with PHP 8.1");
--INI--
xhprof.name_by_argument=hook:1
--FILE--
<?php
require __DIR__ . '/check.inc';
enum Event: int { case Paid = 1; }
function hook($name) { return $name; }
xhprof_enable();
hook(Event::Paid);
show(xhprof_disable());
--EXPECT--
main()==>hook#Event::Paid 1
