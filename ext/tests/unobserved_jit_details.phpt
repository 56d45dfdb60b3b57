--TEST--
With xhprof.tracing = 0, samples of JIT code show compiling and the collector, and PHP says what they lack
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli')) die("skip needs opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
$folder = scratch();
file_put_contents("$folder/work.php", '<?php
    class Cycle { public $self; function __destruct() { usleep(5000); } }
    // A busy machine may keep the timer from running for a while.
    for ($try = 0; $try < 100; $try++) {
        xhprof_sample_enable();
        for ($i = 0; $i < 5; $i++) {
            $cycle = new Cycle();
            $cycle->self = $cycle;
            unset($cycle);
            gc_collect_cycles();
            eval("return; " . str_repeat("\$a = \$b + 1;", 20000));
        }
        $stacks = xhprof_sample_disable();
        $found = array_map(fn ($pattern) => (int) (bool) preg_grep($pattern, $stacks), [
            "/gc_collect_cycles==>\(garbage collector\)==>Cycle::__destruct==>usleep$/",
            "/^main\(\)==>eval::/",
        ]);
        if (min($found)) break;
    }
    echo implode(" ", $found), "\n", implode("\n", preg_grep("/collector.*eval|eval.*collector/", $stacks));');
$settings = ['opcache.jit' => 'tracing', 'xhprof.tracing' => 0, 'xhprof.sampling_interval' => 200, 'xhprof.sampling_limit' => 2000000, 'xhprof.gc_frame' => 1];
echo run_php("$folder/work.php", $settings);

// Only a setting that has no effect is worth a line in the log.
file_put_contents("$folder/info.php", '<?php (new ReflectionExtension("xhprof"))->info();');
foreach (['', 'frameworks'] as $list) {
    $output = run_php("$folder/info.php", $settings + ['xhprof.name_by_argument' => $list]);
    echo implode("\n", preg_grep('/JIT/', explode("\n", $output))), "\n";
}
--EXPECT--
1 1
Missing under the JIT => names by argument, which need xhprof.tracing = 1
xhprof: under the JIT, samples have no names from xhprof.name_by_argument; set xhprof.tracing = 1 to have them
Missing under the JIT => names by argument, which need xhprof.tracing = 1
