--TEST--
With xhprof.tracing = 0, a frame that has no callers for a moment doesn't change where stacks of JIT code start
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli')) die("skip needs opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
$folder = scratch();
// Opcache works these calls out as it compiles, under a frame that it makes up.
$folded = str_repeat('strpos("' . str_repeat('a', 5000) . '", "ab"),', 20);
for ($i = 0; $i < 100; $i++) {
    file_put_contents("$folder/$i.inc", "<?php return [$folded];");
}
file_put_contents("$folder/page.php", '<?php
    function compile() { foreach (glob(__DIR__ . "/*.inc") as $file) require $file; }
    function switch_fibers() { for ($i = 0; $i < 5000 && class_exists("Fiber"); $i++) (new Fiber("getmypid"))->start(); }
    function start($work) { xhprof_sample_enable(); $work(); usleep(50000); return xhprof_sample_disable(); }
    foreach (["compile", "switch_fibers"] as $work) {
        echo implode("\n", array_unique(preg_grep("/usleep/", start($work)))), "\n";
    }');
show_stacks(1, '/./', fn () => explode("\n", run_php("$folder/page.php", [
    'opcache.jit' => 'tracing', 'xhprof.tracing' => 0, 'xhprof.sampling_interval' => 100,
    'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1, 'xhprof.auto_mode' => 'sample',
    'xhprof.auto_sample_paths' => 1, 'xhprof.sampling_limit' => 2000000,
])));
$samples = read_samples(file_get_contents(max(glob("$folder/*-sampled.pb.gz"))));
echo implode("\n", array_unique(array_map(fn ($sample) => basename($sample['stack'][0]['file']), $samples)));
--EXPECT--
main()==>usleep
page.php
