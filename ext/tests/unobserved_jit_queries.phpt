--TEST--
With xhprof.tracing = 0, a sample of JIT code has the query that was running, and no other
--SKIPIF--
<?php if (!ini_get('opcache.enable_cli') || !class_exists('SQLite3')) die("skip needs SQLite3, and opcache, which the JIT modes load");
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
$folder = scratch();
// Both queries run in a frame at the same address, and only the first calls usleep().
file_put_contents("$folder/page.php", '<?php
    function ask(SQLite3 $db, string $function) { $db->querySingle("SELECT $function(1)"); }
    $db = new SQLite3(":memory:");
    $db->createFunction("nap", fn () => usleep(1000));
    for ($i = 0; $i < 200; $i++) {
        ask($db, "nap");
        ask($db, "abs");
    }');
echo run_php("$folder/page.php", [
    'xhprof.tracing' => 0, 'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1,
    'xhprof.auto_mode' => 'sample', 'xhprof.auto_sample_paths' => 1, 'opcache.jit' => 'tracing',
    'xhprof.sampling_interval' => 200, 'xhprof.sampling_limit' => 2000000, 'xhprof.collect_additional_info' => 1,
]);
$samples = read_samples(file_get_contents(glob("$folder/*-sampled.pb.gz")[0]));
$paths = array_map(fn ($sample) => implode(';', array_column($sample['stack'], 'name')), $samples);
echo implode("\n", array_unique(preg_grep('/usleep/', $paths))), "\n";
--EXPECTF--
main();ask;SQLite3::querySingle#SELECT nap(?);{closure}%S;usleep
