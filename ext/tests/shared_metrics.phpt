--TEST--
Changing one edge's metrics leaves the edges that have equal values alone
--FILE--
<?php
require __DIR__ . '/check.inc';
for ($i = 0; $i < 3000; $i++) {
    eval("function f$i() { return getmypid(); }");
}
xhprof_enable();
for ($i = 0; $i < 3000; $i++) {
    "f$i"();
}
$profile = xhprof_disable();
check_consistency($profile);
foreach ($profile as &$metrics) {
    $metrics['ct']++;
}
echo json_encode(array_count_values(array_column($profile, 'ct'))), "\n";
--EXPECTF--
{"2":600%d}
