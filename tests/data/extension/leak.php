<?php
// Usage: php leak.php JOBS [fork|kill]
// Each job leaks 2 KiB, and frees much more.

final class Logger
{
    public static array $lines = [];
}

function fetch_payload(int $job): string
{
    return str_repeat('x', 2000) . $job;
}

function load_rows(): array
{
    return range(1, 20000);
}

function handle(int $job): int
{
    $rows = load_rows();
    Logger::$lines[] = fetch_payload($job);
    return count($rows);
}

$then = $argv[2] ?? '';
$child = $then === 'fork' ? pcntl_fork() : 0;
for ($job = 0; $job < $argv[1]; $job++) {
    handle($job);
}
if ($child) {
    pcntl_wait($status);
} elseif ($then === 'kill') {
    posix_kill(getmypid(), SIGTERM);
    sleep(60);
}
