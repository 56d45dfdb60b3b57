--TEST--
Function names of any length are kept whole, and a ==> in a file name is broken up
--FILE--
<?php
require __DIR__ . '/check.inc';
$long = str_repeat('n', 100000);
eval("function {$long}a() { getmypid(); } function {$long}b() { {$long}a(); }");
file_put_contents($file = scratch() . '/a==>b.php', '<?php getmypid();');
xhprof_enable();
"{$long}b"();
include $file;
$profile = xhprof_disable();
same('calls with long names', 1, $profile["{$long}b==>{$long}a"]['ct']);
show($profile, '/run_init/');
--EXPECT--
main()==>run_init::scratch/a== >b.php 1
run_init::scratch/a== >b.php==>getmypid 1
