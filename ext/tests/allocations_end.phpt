--TEST--
Live memory is counted before exit() or shutdown frees the data of the program
--FILE--
<?php
require __DIR__ . '/allocations.inc';
$fill = '<?php function fill() { $o = new stdClass; $o->s = str_repeat("x", 4 << 20); return $o; }';
foreach ([
    'a global' => '$kept = fill();',
    'a local at exit()' => 'function run() { $kept = fill(); exit(3); } run();',
    'before a shutdown function' => '$kept = fill(); register_shutdown_function(function () { $GLOBALS["kept"] = 0; });',
] as $what => $code) {
    [, [$run]] = track("$fill $code");
    near($what, 4 * MIB, bytes($run, 'live', 'fill'));
}
[, [$run]] = track("$fill \$kept = fill(); \$kept = null;");
between('freed in time', 0, 70000, bytes($run, 'live', 'fill'));
echo "done\n";
--EXPECT--
done
