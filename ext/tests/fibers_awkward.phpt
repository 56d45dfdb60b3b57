--TEST--
A trace stays right when Fibers nest, throw, are destroyed, outlive the run or start it
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip Fibers came with PHP 8.1");
--FILE--
<?php
require __DIR__ . '/check.inc';
function mark() { getmypid(); }
function child() { try { Fiber::suspend(); } finally { mark(); } }
function mother() { $child = new Fiber('child'); $child->start(); Fiber::suspend($child); mark(); }
function starter() { xhprof_enable(); child(); }
function stopper() { show(xhprof_disable(), '/mark$|stopper$/'); }
xhprof_enable();
$mother = new Fiber('mother');
$child = $mother->start();
try { $child->throw(new Exception()); } catch (Exception) { mark(); }
$mother->resume();
$dropped = new Fiber('child');
$dropped->start();
$dropped = null;
$left = new Fiber('child');
$left->start();
show(xhprof_disable(), '/mark$|==>child/');

echo "\n";
$starter = new Fiber('starter');
$starter->start();
mark();
$starter->resume();
$left->resume();
(new Fiber('stopper'))->start();
--EXPECT--
Fiber::start==>child 3
Fiber::throw==>child 1
child==>mark 2
main()==>child 1
main()==>mark 1
mother==>mark 1

Fiber::resume==>mark 1
Fiber::start==>stopper 1
child==>mark 1
main()==>mark 1
