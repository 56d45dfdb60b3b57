--TEST--
A run has at most 2,000 names with an argument, and counts the other calls together
--INI--
xhprof.name_by_argument=hook:1
--FILE--
<?php
require __DIR__ . '/check.inc';
function hook($name) { return $name; }
xhprof_enable();
for ($i = 0; $i < 5000; $i++) {
    hook("save_$i");
}
hook('save_0');
$profile = xhprof_disable();
show($profile, '/other|save_0$/');
same('names', 2000, count(preg_grep('/#save/', array_keys($profile))));
--EXPECT--
main()==>hook#(other) 3000
main()==>hook#save_0 2
