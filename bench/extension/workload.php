<?php
// Usage: php workload.php calls|parser|twig off|wall|full|sample [TIMES]
//
// Prints the CPU seconds that a workload takes under a profiler, building the result included;
// then the seconds that the profile gives as main()'s cpu; then the peak resident size in KiB.

declare(strict_types=1);

require __DIR__ . '/profilers.php';
require __DIR__ . '/workloads.php';

[, $workload, $mode, $times] = $argv + [3 => 1];
$run = prepare_workload($workload);

$before = cpu_seconds();
$stop = start_profiler($mode);
for ($i = 0; $i < $times; $i++) {
    $run();
}
$profile = $stop();
$seconds = cpu_seconds() - $before;

$reported = $mode === 'full' ? $profile['main()']['cpu'] / 1e6 : 0;
preg_match('/VmHWM:\s*(\d+)/', file_get_contents('/proc/self/status'), $peak);
printf("%.6f %.6f %d\n", $seconds, $reported, $peak[1]);
