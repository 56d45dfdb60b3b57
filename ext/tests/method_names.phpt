--TEST--
Methods are named by the class that declares them, however they are called
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { getmypid(); }
function loader($class) { leaf(); class_alias('Base', $class); }
trait Mixin { function mixed() { leaf(); } }
class Base {
    function inherited() { leaf(); }
    function __call($name, $arguments) { leaf(); }
    static function __callStatic($name, $arguments) { leaf(); }
    function __get($name) { leaf(); }
    function make() { return function () { leaf(); }; }
}
class Heir extends Base { use Mixin { mixed as alias; } }
class Other { use Mixin; }
class Bag extends ArrayObject { }
spl_autoload_register('loader');
$heir = new Heir();
$closure = function () { leaf(); };
xhprof_enable();
new Lazy();
$heir->inherited();
$heir->missing();
array_map([$heir, 'missing'], [1]);
Closure::fromCallable([$heir, 'missing'])();
Heir::missing();
$heir->property;
$heir->mixed();
$heir->alias();
(new Other())->mixed();
$heir->make()();
$closure();
$closure->__invoke();
$closure->call($heir);
$closure->bindTo(null, Other::class)();
(new class { function run() { leaf(); } })->run();
(new class extends Base { function run() { leaf(); } })->run();
(new Bag())->getFlags();
Closure::fromCallable('strrev')('ab');
show(xhprof_disable(), '/leaf$|getFlags|strrev/');
--EXPECT--
Base::__call==>leaf 3
Base::__callStatic==>leaf 1
Base::__get==>leaf 1
Base::inherited==>leaf 1
Base::{closure}==>leaf 1
Base@anonymous::run==>leaf 1
Heir::alias==>leaf 1
Heir::mixed==>leaf 1
Heir::{closure}==>leaf 1
Other::mixed==>leaf 1
Other::{closure}==>leaf 1
class@anonymous::run==>leaf 1
loader==>leaf 1
main()==>ArrayObject::getFlags 1
main()==>strrev 1
{closure}==>leaf 2
