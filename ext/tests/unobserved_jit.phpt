--TEST--
With xhprof.tracing = 0, JIT code is sampled without an interrupt, and computes the same values
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli')) die("skip needs opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
$folder = scratch();
file_put_contents("$folder/nap.php", '<?php usleep(100000);');
// An interrupt makes the tracing JIT get this sum wrong.
file_put_contents("$folder/loop.php", '<?php
    function sum() {
        for ($i = $sum = 0; true;) {
            $twice = $i * 2;
            $sum += abs($twice - 7) + $twice;
            if (++$i > 20000000) return $sum;
        }
    }
    class Shop { static function wait() { (function () { require __DIR__ . "/nap.php"; })(); } }
    function start() { xhprof_sample_enable(); echo sum(), "\n"; Shop::wait(); return xhprof_sample_disable(); }
    $stacks = array_unique(preg_replace(["/\{closure[^=]*/", "/::[^:]*nap.php/"], ["{closure}", "::nap.php"], start()));
    echo implode("\n", preg_grep("/(sum|usleep)$/", $stacks)), "\n";');
foreach (['tracing', 'function'] as $mode) {
    $settings = ['opcache.jit' => $mode, 'xhprof.tracing' => 0, 'xhprof.sampling_interval' => 200, 'xhprof.sampling_limit' => 2000000];
    show_stacks(3, '/./', fn () => explode("\n", run_php("$folder/loop.php", $settings)));
}
file_put_contents("$folder/switch.php", '<?php xhprof_sample_enable(); ini_set("opcache.jit", "1205");
    xhprof_sample_disable();');
// Early releases refuse to turn the JIT on later.
$output = run_php("$folder/switch.php", ['opcache.jit' => 'off', 'xhprof.tracing' => 0, 'display_errors' => 1]);
same($output, 1, preg_match('/sampling stopped: the JIT was turned on|Cannot change opcache.jit/', $output));
--EXPECT--
799999900000025
main()==>Shop::wait==>Shop::{closure}==>run_init::nap.php==>usleep
main()==>sum
799999900000025
main()==>Shop::wait==>Shop::{closure}==>run_init::nap.php==>usleep
main()==>sum
