<?php
// What the tests share. A check that holds prints nothing.

function same(string $what, $expected, $got): void
{
    if ($expected !== $got) {
        echo "$what: expected ", json_encode($expected), ', got ', json_encode($got), "\n";
    }
}

function between(string $what, $low, $high, $got): void
{
    if (!is_numeric($got) || $got < $low || $got > $high) {
        echo "$what: expected $low to $high, got ", json_encode($got), "\n";
    }
}

/** Checks that main() was called once, every edge has a call, no time is negative, and no function's
 * callees took longer than the function itself. */
function check_consistency(array $profile): void
{
    same('calls of main()', 1, $profile['main()']['ct'] ?? 0);
    $own = [];
    foreach ($profile as $key => $metrics) {
        between("ct of $key", 1, PHP_INT_MAX, $metrics['ct']);
        between("cpu of $key", 0, $metrics['wt'], $metrics['cpu'] ?? 0);
        $names = explode('==>', $key);
        same("names in $key", $key === 'main()' ? 1 : 2, count($names));
        // Each edge's time is rounded down, so allow one microsecond for it.
        $own[end($names)] = ($own[end($names)] ?? 0) + $metrics['wt'] + 1;
        if (count($names) === 2) {
            $own[$names[0]] = ($own[$names[0]] ?? 0) - $metrics['wt'];
        }
    }
    foreach ($own as $name => $wall) {
        between("self time of $name", 0, PHP_INT_MAX, $wall);
    }
}

/** Checks a profile, and prints the edges that match $only, sorted and with their counts. Closures
 * are printed as {closure}, which PHP 8.4 and later follow with a place. */
function show(array $profile, string $only = '/==>/'): void
{
    check_consistency($profile);
    $lines = [];
    foreach ($profile as $key => $metrics) {
        if (preg_match($only, $key) && !str_ends_with($key, '==>xhprof_disable')) {
            $lines[] = preg_replace('/\{closure:[^}]*}/', '{closure}', $key) . " {$metrics['ct']}\n";
        }
    }
    sort($lines, SORT_STRING);
    echo implode('', $lines);
}

/** Prints, sorted, the different stacks that match $only among those that $sample returns. A busy
 * machine may keep the sampler's timer from running for the whole of a call, so this samples again
 * until it has seen $count of them. A wrong stack is printed whichever try it came from. */
function show_stacks(int $count, string $only, callable $sample): void
{
    for ($stacks = [], $try = 0; count($stacks) < $count && $try < 20; $try++) {
        $stacks = array_unique([...$stacks, ...array_values(preg_grep($only, $sample()))]);
    }
    sort($stacks, SORT_STRING);
    echo implode("\n", $stacks), "\n";
}

/** The stacks that were sampled at least so many times. A rank or a share would not be steady: a busy
 * machine may hold PHP up anywhere, and for longer than any of the test's calls take. */
function frequent(int $times, array $samples): array
{
    return array_keys(array_filter(array_count_values($samples), fn ($count) => $count >= $times));
}

/** Uses this much CPU time, however busy the machine is. */
function burn(int $microseconds): void
{
    for ($end = cpu_used() + $microseconds; cpu_used() < $end;) {
        for ($i = 0; $i < 10000; $i++);
    }
}

/** Sleeps in usleep() until the sampler's timer, the only other thread, has had a few ticks. */
function nap_through_ticks(): void
{
    $ticks = function (): int {
        $timer = current(array_diff(scandir('/proc/self/task'), ['.', '..', getmypid()]));
        preg_match('/^voluntary_ctxt_switches:\s*(\d+)/m', file_get_contents("/proc/self/task/$timer/status"), $match);
        return $match[1];
    };
    do {
        $before = $ticks();
        usleep(50000);
    } while ($ticks() < $before + 10);
}

function cpu_used(): int
{
    $usage = getrusage();
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1000000
        + $usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec'];
}

function microseconds(): int
{
    return intdiv(hrtime(true), 1000);
}

/** The bytes that this process has taken from malloc and mmap, and touched. */
function resident(): int
{
    preg_match('/RssAnon:\s*(\d+)/', file_get_contents('/proc/self/status'), $match);
    return $match[1] * 1024;
}

/** The command for another PHP, which has this test's extensions and settings, and these besides. */
function php_command(array $settings): array
{
    $command = explode("\0", rtrim(file_get_contents('/proc/self/cmdline'), "\0"));
    $command = array_slice($command, 0, array_search('-f', $command));
    foreach ($settings as $name => $value) {
        array_push($command, '-d', "$name=$value");
    }
    return $command;
}

/** Runs a script in such a PHP, and returns all that it prints. */
function run_php(string $script, array $settings): string
{
    return (string) shell_exec(implode(' ', array_map('escapeshellarg', [...php_command($settings), $script])) . ' 2>&1');
}

/** A new folder, named "scratch", that goes away with its files when the test ends. */
function scratch(): string
{
    $folder = sys_get_temp_dir() . '/xhprof-' . bin2hex(random_bytes(8)) . '/scratch';
    mkdir($folder, 0700, true);
    register_shutdown_function(function () use ($folder) {
        array_map('unlink', glob("$folder/*"));
        rmdir($folder);
        rmdir(dirname($folder));
    });
    return $folder;
}
