<?php
// Usage: php parse.php TIMES
//
// Runs the `parser` workload so many times, and leaks some small objects after each. Prints how many
// bytes have leaked, by PHP's own count.

declare(strict_types=1);

require __DIR__ . '/../extension/workloads.php';

function leak(?object $list): object
{
    for ($i = 0; $i < 300; $i++) {
        $list = (object) ['next' => $list, 'text' => str_repeat('x', $i)];
    }
    return $list;
}

$run = prepare_workload('parser');
$lists = new SplFixedArray((int) $argv[1]);
$leaked = 0;
for ($turn = 0; $turn < $argv[1]; $turn++) {
    $run();
    // A collection in between would spoil the count.
    gc_disable();
    $before = memory_get_usage();
    $lists[$turn] = leak(null);
    $leaked += memory_get_usage() - $before;
    gc_enable();
}
echo $leaked, "\n";
