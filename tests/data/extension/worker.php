<?php
// A long-lived worker. Its argument names what it does.

function boot(): void
{
}

function handle(int $sleep = 0): void
{
    usleep($sleep);
}

function jobs(): void
{
    xhprof_job_end();
    xhprof_job_begin('mail');
    xhprof_label('tenant', 'first');
    xhprof_label('tenant', "a\"b\xff");
    handle();
    xhprof_job_end();
    xhprof_label('between', 'jobs');
    handle();
    xhprof_job_begin('unended');
    handle();
    handle();
    xhprof_job_begin('failing');
    throw new Exception();
}

function slow_and_quick(): void
{
    foreach (['slow' => 1100000, 'quick' => 0] as $name => $sleep) {
        xhprof_job_begin($name);
        handle($sleep);
        xhprof_job_end();
    }
}

/** Prints how many kB the process grew by after its first tenth of the jobs. */
function many(string $count): void
{
    $resident = fn () => (int) explode('RssAnon:', file_get_contents('/proc/self/status'))[1];
    for ($i = 0; $i < $count; $i++) {
        if ($i === intdiv((int) $count, 10)) {
            $before = $resident();
        }
        xhprof_job_begin("job $i");
        xhprof_label("key$i", 'value');
        (fn () => strtoupper("job $i"))();
        xhprof_job_end();
    }
    echo $resident() - $before;
}

function holds_signal(): void
{
    pcntl_sigprocmask(SIG_BLOCK, [SIGTERM]);
    posix_kill(getmypid(), SIGTERM);
    xhprof_job_begin('held');
    xhprof_job_end();
    echo pcntl_sigtimedwait([SIGTERM], $info, 5);
}

function forks(): void
{
    xhprof_label('pool', 'a');
    if (pcntl_fork() === 0) {
        handle(30000);
        exit(3);
    }
    pcntl_wait($status);
}

boot();
$argv[1](...array_slice($argv, 2));
