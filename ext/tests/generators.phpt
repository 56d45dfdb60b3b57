--TEST--
A generator counts as one call each time it is resumed, under the function that resumed it
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { getmypid(); }
function numbers() { leaf(); yield 1; leaf(); yield 2; }
function guarded() { try { yield 1; } catch (Exception) { leaf(); } yield 2; }
function abandoned() { try { yield 1; } finally { leaf(); } }
function inner() { yield 1; leaf(); }
function outer() { yield from inner(); leaf(); }
function consume() { foreach (numbers() as $n) { usleep(50000); } }
function interrupt($error) { $generator = guarded(); $generator->current(); $generator->throw($error); }
function abandon() { foreach (abandoned() as $n) { break; } }
function delegate() { foreach (outer() as $n); }
$error = new Exception();
xhprof_enable();
consume();
interrupt($error);
abandon();
delegate();
leaf();
$profile = xhprof_disable();
show($profile, '/numbers|guarded|==>leaf/');
between('wt of numbers', 0, $profile['main()==>consume']['wt'] - 99000, $profile['consume==>numbers']['wt']);
--EXPECT--
Generator::current==>guarded 1
Generator::throw==>guarded 1
abandoned==>leaf 1
consume==>numbers 3
guarded==>leaf 1
inner==>leaf 1
main()==>leaf 1
numbers==>leaf 2
outer==>leaf 1
