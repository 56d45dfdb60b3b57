--TEST--
Call paths are exact, tell closures apart, and leave xhprof_disable() as it is
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
function nap($time) { usleep($time); }
function shared($time) { nap($time); }
function slow() { shared(100000); }
function quick() { shared(0); shared(0); }
function work() {
    slow();
    quick();
    [$one, $two] = [fn () => nap(0), fn () => nap(1)];
    $one(); $two(); $two();
}
var_dump(xhprof_pprof());
xhprof_enable(7, ['call_paths' => true]);
$early = xhprof_pprof();
work();
$profile = xhprof_disable();
same('a second reading', xhprof_pprof(), $pprof = xhprof_pprof());
[$paths, $places] = read_pprof($pprof);
show_paths($paths);
echo basename($places['shared']), "\n";
between('wt of the slow path', 99000, PHP_INT_MAX, $paths['main();work;slow;shared;nap']['wt']);
foreach ($profile['main()'] as $metric => $total) {
    $metric === 'ct' || same("sum of $metric", $total, array_sum(array_column($paths, $metric)));
}

xhprof_enable(7);
work();
$plain = xhprof_disable();
$counts = fn ($profile) => array_map(fn ($metrics) => $metrics['ct'], $profile);
same('edges without the option', $counts($profile), $counts($plain));
var_dump($early, xhprof_pprof());
--EXPECTF--
NULL
main() 1
main();work 1
main();work;quick 1
main();work;quick;shared 2
main();work;quick;shared;nap 2
main();work;slow 1
main();work;slow;shared 1
main();work;slow;shared;nap 1
main();work;{closure} tests/call_paths.php:11 1
main();work;{closure} tests/call_paths.php:11 (2) 2
main();work;{closure} tests/call_paths.php:11 (2);nap 2
main();work;{closure} tests/call_paths.php:11;nap 1
call_paths.php:5
NULL
NULL
