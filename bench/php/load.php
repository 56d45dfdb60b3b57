<?php
// Usage: php load.php SOCKET WEB_ROOT SECONDS [RECORDER_PID]
//
// Asks a PHP-FPM pool for MediaWiki's main page, one request after another. Given a recorder, it
// pauses the recorder for every other request, and compares each recorded request with the mean of
// the two around it. It prints the median slowdown in percent, and that median's standard error.
declare(strict_types=1);

function record(int $type, string $content): string
{
    return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
}

/** Returns the nanoseconds that it took. */
function request(string $socket, string $root): int
{
    $variables = [
        'REQUEST_METHOD' => 'GET', 'REQUEST_URI' => '/index.php?title=Main_Page',
        'QUERY_STRING' => 'title=Main_Page', 'SCRIPT_NAME' => '/index.php',
        'SCRIPT_FILENAME' => "$root/index.php", 'SERVER_PROTOCOL' => 'HTTP/1.1',
        'SERVER_NAME' => 'localhost', 'REMOTE_ADDR' => '127.0.0.1',
    ];
    $pairs = '';
    foreach ($variables as $name => $value) {
        $pairs .= pack('CN', strlen($name), strlen($value) | 1 << 31) . $name . $value;
    }
    [$begin, $parameters, $input, $responder] = [1, 4, 5, 1];
    $start = hrtime(true);
    $connection = stream_socket_client("unix://$socket");
    fwrite($connection, record($begin, pack('nx6', $responder)) . record($parameters, $pairs)
        . record($parameters, '') . record($input, ''));
    if (!str_contains(stream_get_contents($connection), 'MediaWiki has been installed')) {
        throw new RuntimeException('the answer is not the main page');
    }
    return hrtime(true) - $start;
}

/** @param list<float> $values */
function quantile(array $values, float $share): float
{
    sort($values);
    return $values[(int) (count($values) * $share)];
}

[, $socket, $root, $seconds] = $argv;
$recorder = (int) ($argv[4] ?? 0);
$times = [];
for ($end = microtime(true) + (float) $seconds; microtime(true) < $end;) {
    $recorder && posix_kill($recorder, count($times) % 2 ? SIGCONT : SIGSTOP);
    $times[] = request($socket, $root);
}
if ($recorder) {
    posix_kill($recorder, SIGCONT);
    $losses = [];
    for ($i = 1; $i + 1 < count($times); $i += 2) {
        $losses[] = 100 * (1 - ($times[$i - 1] + $times[$i + 1]) / 2 / $times[$i]);
    }
    // A median's standard error, for a normal spread with this interquartile range.
    $error = 0.93 * (quantile($losses, 0.75) - quantile($losses, 0.25)) / sqrt(count($losses));
    printf("%.2f %.2f\n", quantile($losses, 0.5), $error);
}
