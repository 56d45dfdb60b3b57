<?php
// Says "ready", and then does what its argument names until a signal ends it.

function leaf(int $n): string
{
    return str_repeat('x', $n % 5000);
}

function ready(): void
{
    echo "ready\n";
}

function blocked(): void
{
    ready();
    sleep(600);
}

function reading(): void
{
    [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    ready();
    fread($ours, 1);
}

function calling(): void
{
    ready();
    for ($i = 0; true; $i++) {
        leaf($i);
    }
}

function looping(): void
{
    ready();
    while (true);
}

function hashing(): void
{
    ready();
    password_hash('x', PASSWORD_BCRYPT, ['cost' => 25]);
}

function handling(): void
{
    pcntl_async_signals(true);
    pcntl_signal(SIGINT, SIG_IGN);
    pcntl_signal(SIGTERM, fn () => exit(7));
    for (ready(); true; usleep(1000));
}

function resending(): void
{
    pcntl_async_signals(true);
    pcntl_signal(SIGTERM, function () {
        pcntl_signal(SIGTERM, SIG_DFL);
        posix_kill(getmypid(), SIGTERM);
    });
    for (ready(); true; usleep(1000));
}

register_shutdown_function(fn () => print "shut down\n");
($_GET['do'] ?? $argv[1])();
echo "went on\n";
