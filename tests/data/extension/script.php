<?php
// For `xhstack run`: echoes its arguments and input, and ends as the first argument says.

function nap(int $microseconds): void
{
    usleep($microseconds);
}

function slow(): void
{
    nap(50000);
}

function quick(): void
{
    nap(0);
    nap(0);
}

slow();
quick();
echo json_encode(array_slice($argv, 1)), stream_get_contents(STDIN), "\n";
match ($argv[1] ?? '') {
    'exit' => exit(7),
    'throw' => throw new Exception('thrown'),
    'kill' => exec('kill -KILL ' . getmypid()),
    'fork' => ($child = pcntl_fork()) && pcntl_waitpid($child, $status),
    default => null,
};
