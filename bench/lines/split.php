<?php
// Spends its time on three lines, 40 frames deep. With a number of seconds, it profiles itself with
// Excimer for that long, and prints its top line and that line's share.

function work(int $depth, float $until): void
{
    if ($depth > 0) {
        work($depth - 1, $until);
        return;
    }
    for ($state = 1; microtime(true) < $until;) {
        for ($i = 0; $i < 60000; $i++) $state += $i;
        for ($i = 0; $i < 30000; $i++) $state += $i;
        for ($i = 0; $i < 10000; $i++) $state += $i;
    }
}

if ($argc === 1) {
    work(38, INF);
}
$profiler = new ExcimerProfiler();
$profiler->setEventType(EXCIMER_CPU);
$profiler->setPeriod(0.001);
$profiler->start();
work(38, microtime(true) + (float) $argv[1]);
$profiler->stop();
$lines = [];
foreach ($profiler->getLog() as $entry) {
    $line = $entry->getTrace()[0]['line'];
    $lines[$line] = ($lines[$line] ?? 0) + $entry->getEventCount();
}
arsort($lines);
echo key($lines), ' ', 100 * current($lines) / array_sum($lines), "\n";
