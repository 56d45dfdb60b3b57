--TEST--
An exception ends every traced call that it unwinds
--FILE--
<?php
require __DIR__ . '/check.inc';
function thrower() { throw new Exception(); }
function after() { getmypid(); }
function middle() { try { array_map('thrower', [1]); } finally { after(); } }
function typed(int $n) { getmypid(); }
function typed_generator(int $n) { yield getmypid(); }
function catcher($wrong) {
    try { middle(); } catch (Exception) { }
    try { typed($wrong); } catch (TypeError) { }
    try { typed_generator($wrong); } catch (TypeError) { }
    try { str_repeat($wrong, 1); } catch (TypeError) { }
    after();
}
set_exception_handler(function () { show(xhprof_disable(), '/^(?!after)(?!.*typed).*==>/'); });
xhprof_enable();
catcher([]);
catcher([]);
thrower();
--EXPECT--
array_map==>thrower 2
catcher==>after 2
catcher==>middle 2
catcher==>str_repeat 2
main()==>catcher 2
main()==>thrower 1
main()==>{closure} 1
middle==>after 2
middle==>array_map 2
thrower==>Exception::__construct 3
