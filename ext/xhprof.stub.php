<?php
// What the extension declares, for editors and static analysers. It is never run.

/** Leaves builtins out of a trace. Their time goes to their callers. */
const XHPROF_FLAGS_NO_BUILTINS = 1;

/** Adds `cpu`, in microseconds. */
const XHPROF_FLAGS_CPU = 2;

/** Adds `mu` and `pmu`: changes in bytes of memory use and of its peak. */
const XHPROF_FLAGS_MEMORY = 4;

/**
 * Starts to count and time every call. Changes nothing while a run is under way.
 *
 * @param int $flags a sum of XHPROF_FLAGS_* constants
 * @param array{ignored_functions?: string|list<string>, call_paths?: bool}|null $options
 *     `ignored_functions` are left out by exact name, and their callees go to their callers.
 *     `call_paths` keeps the whole call tree for xhprof_pprof().
 */
function xhprof_enable(int $flags = 0, ?array $options = []): void
{
}

/**
 * Ends a trace.
 *
 * @return array<string, array{ct: int, wt: int, cpu?: int, mu?: int, pmu?: int}>|null
 *     an entry for each `caller==>callee`, and `main()` for the whole run; null if the program
 *     was not tracing
 */
function xhprof_disable(): ?array
{
}

/**
 * Starts to record the stack every xhprof.sampling_interval microseconds of wall time, up to
 * xhprof.sampling_limit times. Changes nothing while a run is under way.
 */
function xhprof_sample_enable(): void
{
}

/**
 * Ends sampling.
 *
 * @return array<string, string>|null
 *     stacks such as `main()==>sleep`, keyed by times such as `1429660621.200000`; null if the
 *     program was not sampling
 */
function xhprof_sample_disable(): ?array
{
}

/**
 * The last run's call paths, as the bytes of a .pb.gz file.
 *
 * @return string|null null unless that run has ended and had the option `call_paths`
 */
function xhprof_pprof(): ?string
{
}

/**
 * In a long-lived worker, begins a job, which counts as one request for the xhprof.auto_* settings.
 * Ends the job before it, if that is still under way.
 *
 * @param string $name the value of the run's label `job`
 */
function xhprof_job_begin(string $name): void
{
}

/** Ends the job, and saves its run if it has one. Does nothing outside a job. */
function xhprof_job_end(): void
{
}

/**
 * Labels the automatic run of the current request or job. Does nothing if there is none.
 *
 * @param string $key 1 to 64 letters, digits, `-`, `.` and `_`
 */
function xhprof_label(string $key, string $value): void
{
}
