<?php
// Starts and stops whichever profiler is loaded, so that all are measured on the same code.

declare(strict_types=1);

/**
 * @param string $mode off, wall (tracing), full (with CPU and memory) or sample (each millisecond)
 * @return Closure(): mixed stops the profiler, and returns its result
 */
function start_profiler(string $mode): Closure
{
    if ($mode === 'off') {
        return fn () => null;
    }
    if ($mode === 'sample') {
        return extension_loaded('excimer') ? start_excimer() : start_sampler();
    }
    $api = extension_loaded('tideways_xhprof') ? 'tideways_xhprof' : 'xhprof';
    $flags = strtoupper($api) . '_FLAGS';
    "{$api}_enable"($mode === 'full' ? constant("{$flags}_CPU") | constant("{$flags}_MEMORY") : 0);

    return fn () => "{$api}_disable"();
}

function start_sampler(): Closure
{
    ini_set('xhprof.sampling_interval', '1000');
    xhprof_sample_enable();

    return fn () => xhprof_sample_disable();
}

function start_excimer(): Closure
{
    $excimer = new ExcimerProfiler();
    $excimer->setPeriod(0.001);
    $excimer->start();

    return function () use ($excimer): string {
        $excimer->stop();

        return $excimer->getLog()->formatCollapsed();
    };
}

/** The CPU time of all the process's threads. */
function cpu_seconds(): float
{
    $usage = getrusage();

    return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
}
