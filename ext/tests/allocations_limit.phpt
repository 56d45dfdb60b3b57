--TEST--
At memory_limit the run has the state of that moment, and auto_oom_only keeps no other
--SKIPIF--
<?php if (getenv("USE_ZEND_ALLOC") === "0") die("skip needs the limit and the figures of the allocator of PHP");
--FILE--
<?php
require __DIR__ . '/allocations.inc';
$settings = ['memory_limit' => '16M', 'xhprof.auto_oom_only' => 1];
$hydrate = '<?php function hydrate($i) { return str_repeat("y", 1000) . $i; }
    function export() { for ($i = 0;; $i++) $GLOBALS["all"][] = hydrate($i); }';
foreach ([
    'in the script' => 'register_shutdown_function(function () { $GLOBALS["all"] = null; }); export();',
    'in a shutdown function' => 'register_shutdown_function("export");',
] as $what => $code) {
    [$output, [$run]] = track("$hydrate $code", $settings);
    same("$what: the error", 1, substr_count($output, 'Fatal error: Allowed memory size of 16777216'));
    between("$what: live", 12 * MIB, 17 * MIB, bytes($run, 'live', 'hydrate'));
    same("$what: meta", ['allocations', true], [$run['meta']['mode'], $run['meta']['out_of_memory']]);
}
same('runs of a script that ends well', [], track("$hydrate hydrate(1);", $settings)[1]);
same('runs of another error', [], track("$hydrate missing();", $settings)[1]);

[, [$run]] = track('<?php function down($n) { return down($n + 1) + 1; } down(0);',
    $settings + ['opcache.enable_cli' => 0]);
between('endless recursion', 12 * MIB, 17 * MIB, bytes($run, 'live', 'down'));
same('its outermost frames', ['main()', '(deeper calls)'],
    array_column(array_slice(end($run['samples'])['stack'], 0, 2), 'name'));
echo "done\n";
--EXPECT--
done
