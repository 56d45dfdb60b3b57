--TEST--
With xhprof.tracing = 0, JIT code is never interrupted, and PHP says so when it starts
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli')) die("skip needs opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
$settings = ['xhprof.tracing' => 0, 'xhprof.sampling_interval' => 100, 'display_errors' => 1];
$folder = scratch();
file_put_contents("$folder/loop.php", '<?php
    function sum() { for ($i = $sum = 0; $i < 30000000; $i++) { $sum += $i & 3; } return $sum; }
    $sum = sum();
    xhprof_sample_disable();
    echo "$sum\n";');
file_put_contents("$folder/start.php", '<?php xhprof_sample_enable(); require __DIR__ . "/loop.php";');
file_put_contents("$folder/switch.php", '<?php xhprof_sample_enable(); ini_set("opcache.jit", "1205");
    require __DIR__ . "/loop.php";');
echo run_php("$folder/start.php", ['opcache.jit' => 'function'] + $settings);
echo run_php("$folder/start.php", ['opcache.jit' => 'tracing'] + $settings);
// Early releases refuse to turn the JIT on later.
$output = run_php("$folder/switch.php", ['opcache.jit' => 'off'] + $settings);
same($output, 1, preg_match('/(sampling stopped: PHP.s JIT|Cannot change opcache.jit).*\n45000000$/', $output));
echo run_php("$folder/start.php", ['opcache.jit' => 'off'] + $settings);
--EXPECTF--
xhprof: sampling is off: PHP's JIT can't be sampled safely with xhprof.tracing = 0; set opcache.jit = off, or xhprof.tracing = 1

Warning: xhprof_sample_enable(): Cannot sample: PHP's JIT %s
45000000
xhprof: sampling is off: PHP's JIT %s

Warning: xhprof_sample_enable(): Cannot sample: PHP's JIT %s
45000000
45000000
