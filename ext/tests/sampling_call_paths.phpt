--TEST--
A sampled automatic run with call paths has real stacks, lines, times and queries, observed or not
--SKIPIF--
<?php if (!class_exists('SQLite3')) die("skip this PHP has no SQLite3");
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
$folder = scratch();
file_put_contents("$folder/page.php", '<?php
    function nap($n) {
        $n && nap($n - 1);
        usleep(60000);
    }
    function spin() {
        $end = hrtime(true) + 1e8;
        do { for ($i = $x = 0; $i < 1000000; $i++) { $x ^= $i; } } while (hrtime(true) < $end);
        return $x;
    }
    nap(1);
    spin();
    (new SQLite3(":memory:"))->querySingle(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 500000) SELECT sum(i) FROM n");');

function sample(string $folder, int $tracing): array {
    echo run_php("$folder/page.php", [
        'xhprof.tracing' => $tracing, 'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1,
        'xhprof.auto_mode' => 'sample', 'xhprof.auto_sample_paths' => 1, 'opcache.jit' => 'off',
        'xhprof.sampling_interval' => 1000, 'xhprof.collect_additional_info' => 1,
    ]);
    [$file] = glob("$folder/*-sampled.pb.gz");
    $samples = read_samples(file_get_contents($file));
    unlink($file);
    $time = $samples[0]['labels']['time'];
    between('the first time', 1, 1000000, $time);
    [$paths, $previous] = [[], null];
    foreach ($samples as ['stack' => $stack, 'values' => $values, 'labels' => $labels]) {
        same('time', $time, $labels['time']);
        same('wt', $values['samples'] * 1000, $values['wt']);
        same('a stack repeats the one before', false, $stack === $previous);
        [$time, $previous] = [$time + $values['samples'] * 1000000, $stack];
        $path = implode(';', array_map(
            fn ($frame) => substr($frame['name'], 0, 35) . ($frame['file'] ? '@' . basename($frame['file']) . ":$frame[line]" : ''),
            $stack));
        array_push($paths, ...array_fill(0, $values['samples'], $path));
    }
    return frequent(20, $paths);
}

foreach ([1, 0] as $tracing) {
    show_stacks(4, '/usleep$|spin@page.php:8$|querySingle#/', fn () => sample($folder, $tracing));
}
--EXPECTF--
main()@page.php:11;nap@page.php:3;nap@page.php:4;usleep
main()@page.php:11;nap@page.php:4;usleep
main()@page.php:12;spin@page.php:8
main()@page.php:1%d;SQLite3::querySingle#WITH RECURSIVE
main()@page.php:11;nap@page.php:3;nap@page.php:4;usleep
main()@page.php:11;nap@page.php:4;usleep
main()@page.php:12;spin@page.php:8
main()@page.php:1%d;SQLite3::querySingle#WITH RECURSIVE
