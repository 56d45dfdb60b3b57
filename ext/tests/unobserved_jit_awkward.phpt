--TEST--
With xhprof.tracing = 0 and the JIT, a deep stack doesn't hold PHP up, and a fiber keeps its callers
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli') || PHP_VERSION_ID < 80100) die("skip needs fibers and opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
$script = scratch() . '/awkward.php';
file_put_contents($script, '<?php
    // Copying this stack takes many intervals.
    function descend($depth) {
        if ($depth > 0) return descend($depth - 1) + 1;
        for ($i = 0; $i < 3; $i++) {
            xhprof_sample_enable();
            usleep(5000);
            xhprof_sample_disable();
        }
        return 0;
    }
    echo descend(20000), "\n";

    function pause() { while (true) Fiber::suspend(); }
    function drive($fiber) { for ($end = microtime(true) + 0.3; microtime(true) < $end;) $fiber->resume(); }
    $fiber = new Fiber("pause");
    $fiber->start();
    xhprof_sample_enable();
    drive($fiber);
    print_r(array_unique(preg_grep("/^main\(\)==>pause/", xhprof_sample_disable())));');
echo run_php($script, ['opcache.jit' => 'tracing', 'xhprof.tracing' => 0, 'xhprof.sampling_interval' => 200, 'xhprof.sampling_limit' => 2000000]);
--EXPECT--
20000
Array
(
)
