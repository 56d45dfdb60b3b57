<?php
// Usage: php play.php ROUNDS PATH FILE=PORT...
//
// In each round, requests PATH once from each server, in a random order, and adds the CPU seconds
// that the server took to its FILE, and to FILE.net without those of an empty request.
// A file's extension is the mode; see profilers.php.

declare(strict_types=1);

/** Rounds that don't count, in which opcache and the JIT compile. */
const WARM_UP_ROUNDS = 4;

function fetch(int $port, string $path, string $header = ''): string
{
    $context = stream_context_create(['http' => ['header' => $header, 'follow_location' => false]]);
    $body = file_get_contents("http://127.0.0.1:$port$path", false, $context);

    return $body === false ? throw new RuntimeException("$path fails on port $port") : $body;
}

/**
 * A server takes one request at a time, so a reading includes all of the last request's shutdown.
 *
 * @return array{float, float} the seconds of the request, and those of an empty one: a reading
 */
function seconds(int $port, string $path, string $mode): array
{
    $first = (float) fetch($port, $path);
    $before = (float) fetch($port, $path);
    fetch($port, $path, "X-Mode: $mode");
    $empty = $before - $first;

    return [(float) fetch($port, $path) - $before - $empty, $empty];
}

[, $rounds, $path] = $argv;
$players = array_map(fn (string $player): array => explode('=', $player), array_slice($argv, 3));
for ($round = -WARM_UP_ROUNDS; $round < $rounds; $round++) {
    shuffle($players);
    foreach ($players as [$file, $port]) {
        [$seconds, $empty] = seconds((int) $port, $path, pathinfo($file, PATHINFO_EXTENSION));
        if ($round >= 0) {
            file_put_contents($file, sprintf("%.6f\n", $seconds), FILE_APPEND);
            file_put_contents("$file.net", sprintf("%.6f\n", $seconds - $empty), FILE_APPEND);
        }
    }
}
