--TEST--
xhprof.name_by_argument names a call after a string, a number or an object, and calls none of its code
--INI--
xhprof.name_by_argument="hook:1, \app\bus::SEND:2 App\Bus::send:1,undeclared:3,rest:2,steps:1,str_pad:3"
--FILE--
<?php
namespace App {
    class Bus { function send($message, $topic = null) {} }
    class Child extends Bus {}
    class Loud { function __toString(): string { die('called'); } }
}
namespace {
require __DIR__ . '/check.inc';
function hook($name = 'default', $inner = null) { $inner && hook($inner); }
function undeclared($first) { $local = 'local'; return $local . $first; }
function rest(&...$all) {}
function steps($name) { yield 1; }
function other($name) { return $name; }

xhprof_enable();
foreach (['init', 'init', 7, new App\Loud(), new class {}, [], 1.5, null, '', "a==>b\0c"] as $name) {
    hook($name);
}
hook();
hook('outer', 'inner');
hook(inner: 'named', name: 'again');
hook('again', 'again');
(new App\Child())->send(new App\Loud(), 'topic');
(new App\Child())->send(new App\Loud());
undeclared('a', 'b', 'c');
$reference = 'reference';
rest($name, $reference);
foreach (steps('walk') as $step);
str_pad(PHP_OS, 9, '-');
other('plain');
show(xhprof_disable());

xhprof_enable(0, ['ignored_functions' => ['hook#noise', 'steps']]);
hook('noise', 'signal');
foreach (steps('walk') as $step);
hook(str_repeat('é', 500));
$profile = xhprof_disable();
show($profile, '/signal|noise|steps/');
same('long name', true, isset($profile['main()==>hook#' . str_repeat('é', 100) . '...']));

foreach (['hook', 'hook:0', 'hook:x', ':1', 'A::b', 'A::1', 'hook:1x', str_repeat('a:1,', 65)] as $list) {
    same($list, false, @ini_set('xhprof.name_by_argument', $list));
}
ini_set('xhprof.name_by_argument', '');
xhprof_enable();
hook('off');
show(xhprof_disable());
}
--EXPECT--
hook#again==>hook#again@1 1
hook#again==>hook#named 1
hook#outer==>hook#inner 1
main()==>App\Bus::send#App\Loud 1
main()==>App\Bus::send#topic 1
main()==>hook 5
main()==>hook#7 1
main()==>hook#App\Loud 1
main()==>hook#a== >b 1
main()==>hook#again 2
main()==>hook#class@anonymous 1
main()==>hook#init 2
main()==>hook#outer 1
main()==>other 1
main()==>rest#reference 1
main()==>steps#walk 2
main()==>str_pad#- 1
main()==>undeclared#c 1
main()==>hook#signal 1
main()==>hook 1
