--TEST--
With xhprof.tracing = 0, samples of JIT code have the generators that wait in yield from
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli')) die("skip needs opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
$script = scratch() . '/generators.php';
file_put_contents($script, '<?php
    function show() { echo implode("\n", array_unique(preg_grep("/usleep$/", xhprof_sample_disable()))), "\n"; }
    function nap() { usleep(200000); }
    function leaf($work) { yield $work(); }
    function lower($work) { yield from leaf($work); }
    function upper($work) { yield from lower($work); }
    function top($work) { yield from upper($work); }
    function sample_inside() { xhprof_sample_enable(); nap(); show(); }
    xhprof_sample_enable();
    foreach (top("nap") as $_);
    show();
    foreach (top("sample_inside") as $_);');
foreach (['tracing', 'function'] as $mode) {
    $settings = ['opcache.jit' => $mode, 'xhprof.tracing' => 0, 'xhprof.sampling_interval' => 1000];
    show_stacks(2, '/./', fn () => explode("\n", run_php($script, $settings)));
}
--EXPECT--
main()==>nap==>usleep
main()==>top==>upper==>lower==>leaf==>nap==>usleep
main()==>nap==>usleep
main()==>top==>upper==>lower==>leaf==>nap==>usleep
