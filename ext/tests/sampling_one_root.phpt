--TEST--
Samples from after the script's end are under the same main() as the script's own
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
$folder = scratch();
file_put_contents("$folder/page.php", '<?php
    register_shutdown_function(function () { usleep(100000); });
    usleep(100000);');
show_stacks(2, '//', function () use ($folder) {
    echo run_php("$folder/page.php", [
        'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1, 'xhprof.auto_mode' => 'sample',
        'xhprof.auto_sample_paths' => 1, 'xhprof.sampling_interval' => 1000,
    ]);
    [$file] = glob("$folder/*-sampled.pb.gz");
    $roots = [];
    foreach (read_samples(file_get_contents($file)) as ['stack' => $stack]) {
        if (end($stack)['name'] === 'usleep') {
            $roots[] = $stack[0]['name'] . '@' . basename($stack[0]['file'] ?? '') . ":{$stack[0]['line']}";
        }
    }
    unlink($file);
    return $roots;
});
--EXPECT--
main()@page.php:0
main()@page.php:3
