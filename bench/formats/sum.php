<?php
// Usage: php sum.php FOLDER
// Adds up the folder's runs as PHP programs do, and prints the wall time of main().
declare(strict_types=1);

$sum = [];
foreach (glob("$argv[1]/*.xhprof") as $path) {
    foreach (unserialize(file_get_contents($path)) as $edge => $metrics) {
        if (!isset($sum[$edge])) {
            $sum[$edge] = $metrics;
            continue;
        }
        $total = &$sum[$edge];
        foreach ($metrics as $metric => $value) {
            $total[$metric] += $value;
        }
    }
}
echo $sum['main()']['wt'], "\n";
