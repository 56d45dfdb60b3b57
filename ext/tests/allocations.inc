<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';

const MIB = 1 << 20;

/** Runs the code in a PHP that tracks allocations. Returns what it printed, and for each saved run,
 * oldest first, its `samples` and its `meta`. */
function track(string $code, array $settings = []): array
{
    $folder = scratch();
    file_put_contents("$folder/script.php", $code);
    $output = run_php("$folder/script.php", $settings + [
        'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1, 'xhprof.auto_mode' => 'allocations',
        'memory_limit' => '128M',
    ]);
    $runs = [];
    foreach (glob("$folder/*.xhprof-allocations.pb.gz") as $file) {
        $runs[] = [
            'samples' => read_samples(file_get_contents($file)),
            'meta' => json_decode(file_get_contents("$file.meta"), true),
        ];
    }
    return [$output, $runs];
}

/** What a function itself has of a metric, by line. */
function by_line(array $run, string $metric, string $function): array
{
    $lines = [];
    foreach ($run['samples'] as ['stack' => $stack, 'values' => $values]) {
        ['name' => $name, 'line' => $line] = end($stack);
        if ($name === $function) {
            $lines[$line] = ($lines[$line] ?? 0) + $values[$metric];
        }
    }
    ksort($lines);
    return $lines;
}

function bytes(array $run, string $metric, string $function): int
{
    return array_sum(by_line($run, $metric, $function));
}

function near(string $what, float $truth, int $got): void
{
    between($what, 0.9 * $truth, 1.1 * $truth, $got);
}

function has_jit(): bool
{
    return function_exists('opcache_get_status') && (opcache_get_status(false)['jit']['on'] ?? false);
}
