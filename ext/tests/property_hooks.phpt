--TEST--
A property's get and set hooks are traced as calls, every time they run
--SKIPIF--
<?php if (PHP_VERSION_ID < 80400) die("skip property hooks came with PHP 8.4");
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { getmypid(); }
class Base { public $size { get { leaf(); return 1; } set { leaf(); } } public $plain = 1; }
class Heir extends Base { public $size { get => parent::$size::get(); } public $plain { get => parent::$plain::get(); } }
function use_hooks($heir) { $heir->size = $heir->size + $heir->plain; }
$heir = new Heir();
use_hooks($heir);
xhprof_enable();
for ($i = 0; $i < 3; $i++) {
    use_hooks($heir);
}
show(xhprof_disable());
--EXPECT--
Base::$size::get==>leaf 3
Base::$size::set==>leaf 3
Heir::$size::get==>Base::$size::get 3
leaf==>getmypid 6
main()==>use_hooks 3
use_hooks==>Base::$size::set 3
use_hooks==>Heir::$plain::get 3
use_hooks==>Heir::$size::get 3
