<?php
// Usage: php client.php stall-redis|stall-pool SOCKET COUNT
//        php client.php probe-redis SOCKET
//        php client.php cost-redis|cost-pool SOCKET SECONDS WATCH_PID
//        php client.php load-redis|load-pool SOCKET SECONDS
//
// stall- plants stalls, and prints each one's time and length by the server's own clock. probe-redis
// prints each delay that a client sees, as stall-pool does on standard error. cost- prints the
// throughput that the watch costs, in percent, and that figure's standard error. load- does the same
// work with no pauses.
declare(strict_types=1);

const SHORTEST_DELAY = 0.07;
const TURN = 0.05;
// A watch that is resumed does at once all that fell due during its pause. That is left out.
const SETTLING = 0.005;

final class RedisConnection
{
    /** @var resource */
    private $stream;

    public function __construct(string $socket)
    {
        $this->stream = stream_socket_client("unix://$socket");
    }

    /**
     * Sends the commands in one write, so that Redis runs them with nothing between.
     * @return list<mixed>
     */
    public function ask(string ...$commands): array
    {
        fwrite($this->stream, implode("\r\n", $commands) . "\r\n");
        return array_map(fn (): mixed => $this->reply(), $commands);
    }

    private function reply(): mixed
    {
        $line = rtrim(fgets($this->stream));
        $size = (int) substr($line, 1);
        return match ($line[0]) {
            '*' => array_map(fn (): mixed => $this->reply(), array_fill(0, $size, null)),
            '$' => $size < 0 ? null : substr(stream_get_contents($this->stream, $size + 2), 0, -2),
            '-' => throw new RuntimeException($line),
            default => substr($line, 1),
        };
    }
}

function stall_redis(RedisConnection $redis, int $count): void
{
    $stalls = [
        // With this many stars, matching a million keys takes well over 100 ms.
        ['keysCommand', 'KEYS *?*?*?*?*?*x'],
        ['evalGenericCommand', 'EVAL "local function now() local t = redis.call(\'TIME\') return t[1] + t[2] / 1e6 end'
            . ' local stop = now() + 0.15 repeat for i = 1, 1e5 do end until now() > stop" 0'],
        ['debugCommand', 'DEBUG SLEEP 0.125'],
    ];
    for ($i = 0; $i < $count; $i++) {
        [$cause, $command] = $stalls[$i % count($stalls)];
        [$before, , $after] = $redis->ask('TIME', $command, 'TIME');
        [$start, $end] = [$before[0] + $before[1] / 1e6, $after[0] + $after[1] / 1e6];
        echo json_encode(['time' => $start, 'seconds' => $end - $start, 'cause' => $cause]), "\n";
        usleep(300_000);
    }
}

/** @param resource $stream */
function note_delay($stream, float $start): void
{
    $seconds = microtime(true) - $start;
    if ($seconds >= SHORTEST_DELAY) {
        fwrite($stream, json_encode(['time' => $start, 'seconds' => $seconds]) . "\n");
    }
}

function probe_redis(RedisConnection $redis): never
{
    while (true) {
        $start = microtime(true);
        usleep(5000);
        $redis->ask('PING');
        note_delay(STDOUT, $start);
    }
}

function fastcgi_record(int $type, string $content): string
{
    return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
}

/** Returns the page's JSON. */
function request(string $socket, string $uri): string
{
    $variables = ['REQUEST_METHOD' => 'GET', 'REQUEST_URI' => $uri, 'SCRIPT_FILENAME' => __DIR__ . '/page.php'];
    $pairs = '';
    foreach ($variables as $name => $value) {
        $pairs .= pack('CN', strlen($name), strlen($value) | 1 << 31) . $name . $value;
    }
    [$begin, $parameters, $input, $responder] = [1, 4, 5, 1];
    $connection = stream_socket_client("unix://$socket");
    fwrite($connection, fastcgi_record($begin, pack('nx6', $responder)) . fastcgi_record($parameters, $pairs)
        . fastcgi_record($parameters, '') . fastcgi_record($input, ''));
    preg_match('/{"time".*?}/', stream_get_contents($connection), $match) or throw new RuntimeException('no page');
    return $match[0];
}

function stall_pool(string $socket, int $count): void
{
    for ($i = 1; $i <= 200 * $count + 100; $i++) {
        $start = microtime(true);
        if ($i % 200) {
            request($socket, '/quick');
            note_delay(STDERR, $start);
        } else {
            echo request($socket, '/slow'), "\n";
        }
    }
}

function redis_throughput(RedisConnection $redis, float $seconds): float
{
    $read = function () use ($redis): array {
        [$stats, $time] = $redis->ask('INFO stats', 'TIME');
        preg_match('/total_commands_processed:(\d+)/', $stats, $match);
        return [(int) $match[1], $time[0] + $time[1] / 1e6];
    };
    [$before, $start] = $read();
    usleep((int) ($seconds * 1e6));
    [$after, $end] = $read();
    return ($after - $before) / ($end - $start);
}

function pool_throughput(string $socket, float $seconds): float
{
    for ($start = microtime(true), $count = 0; microtime(true) < $start + $seconds; $count++) {
        request($socket, '/quick');
    }
    return $count / (microtime(true) - $start);
}

/** Pauses the watch for every other turn, and compares each watched turn with the two around it. */
function print_cost(callable $throughput, float $seconds, int $watch): void
{
    $turns = [];
    for ($end = microtime(true) + $seconds; microtime(true) < $end;) {
        posix_kill($watch, count($turns) % 2 ? SIGCONT : SIGSTOP);
        $throughput(SETTLING);
        $turns[] = $throughput(TURN);
    }
    posix_kill($watch, SIGCONT);
    $losses = [];
    for ($i = 1; $i + 1 < count($turns); $i += 2) {
        $losses[] = 100 * (1 - 2 * $turns[$i] / ($turns[$i - 1] + $turns[$i + 1]));
    }
    sort($losses);
    $quantile = fn (float $share): float => $losses[(int) (count($losses) * $share)];
    // A median's standard error, for a normal spread with this interquartile range.
    printf("%.2f %.2f\n", $quantile(0.5), 0.93 * ($quantile(0.75) - $quantile(0.25)) / sqrt(count($losses)));
}

[, $action, $socket, $amount, $watch] = $argv + [3 => 0, 4 => 0];
$redis = str_ends_with($action, 'redis') ? new RedisConnection($socket) : null;
match ($action) {
    'stall-redis' => stall_redis($redis, (int) $amount),
    'stall-pool' => stall_pool($socket, (int) $amount),
    'probe-redis' => probe_redis($redis),
    'load-redis' => redis_throughput($redis, (float) $amount),
    'load-pool' => pool_throughput($socket, (float) $amount),
    'cost-redis' => print_cost(fn (float $seconds): float => redis_throughput($redis, $seconds), (float) $amount, (int) $watch),
    'cost-pool' => print_cost(fn (float $seconds): float => pool_throughput($socket, $seconds), (float) $amount, (int) $watch),
};
