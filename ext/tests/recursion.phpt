--TEST--
A recursive call is named name@n when the function is already on the stack n times
--FILE--
<?php
require __DIR__ . '/check.inc';
function down($n) { $n && down($n - 1); }
function ping($n) { $n && pong($n - 1); }
function pong($n) { $n && ping($n - 1); }
function nest($n) { $n && array_map('nest', [$n - 1]); }
xhprof_enable();
down(50000);
ping(3);
ping(3);
nest(2);
$profile = xhprof_disable();
show($profile, '/p[io]ng|nest|==>down(@1|@50000)?$/');
same('edges into down', 50001, count(preg_grep('/==>down/', array_keys($profile))));
--EXPECT--
array_map==>nest@1 1
array_map@1==>nest@2 1
down==>down@1 1
down@49999==>down@50000 1
main()==>down 1
main()==>nest 1
main()==>ping 2
nest==>array_map 1
nest@1==>array_map@1 1
ping==>pong 2
ping@1==>pong@1 2
pong==>ping@1 2
