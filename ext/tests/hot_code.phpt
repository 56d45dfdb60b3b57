--TEST--
Call counts stay exact in code that is hot enough for the JIT, before the run and during it
--FILE--
<?php
require __DIR__ . '/check.inc';
function add($a, $b) { return $a + $b; }
function flip($text) { return strrev($text); }
function loop($times) { for ($i = $sum = 0; $i < $times; $i++) { $sum = add($sum, $i); flip("n$i"); } return $sum; }
$expected = loop(50000);
xhprof_enable();
$sum = loop(50000);
show(xhprof_disable());
same('the result', $expected, $sum);
--EXPECT--
flip==>strrev 50000
loop==>add 50000
loop==>flip 50000
main()==>loop 1
