<?php
// Stands in for Pyroscope and XHGui on a loopback port, and enforces their default rules.
//
// Usage: php stand-in.php FOLDER [PORT [CERTIFICATE]]
// It writes its port to FOLDER/port, a line of JSON for each request to FOLDER/requests, and what
// it accepts to FOLDER/N.pb.gz or FOLDER/N.json. It reads these files, if they exist:
//   plan           a misbehaviour on each line, used up one by one
//   mode           a misbehaviour for every request past the plan
//   authorization  the header to demand
//   token          XHGui's token
//   stop           makes it exit, between two requests
// A misbehaviour is ok, stall, drop, page, redirect, echo, or a status and maybe a Retry-After;
// or poison, which answers 500 to that request and whenever it is repeated.

declare(strict_types=1);

require __DIR__ . '/rules.php';

function setting(string $name): ?string
{
    $text = @file_get_contents("{$GLOBALS['folder']}/$name");
    return $text === false ? null : trim($text);
}

function next_behaviour(): string
{
    $plan = array_filter(explode("\n", setting('plan') ?? ''));
    if (!$plan) {
        return setting('mode') ?: 'ok';
    }
    file_put_contents("{$GLOBALS['folder']}/plan", implode("\n", array_slice($plan, 1)));
    return $plan[0];
}

/** @param resource $client */
function read_request($client): ?array
{
    $words = explode(' ', (string) fgets($client));
    $headers = [];
    while ($line = trim((string) fgets($client))) {
        [$name, $value] = explode(':', $line, 2);
        $headers[strtolower($name)] = trim($value);
    }
    $size = (int) ($headers['content-length'] ?? 0);
    $body = $size ? stream_get_contents($client, $size) : '';
    if (count($words) !== 3 || strlen($body) !== $size) {
        return null;
    }
    return ['method' => $words[0], 'target' => $words[1], 'headers' => $headers, 'body' => $body];
}

function store(string $suffix, string $bytes): void
{
    static $prefix = null, $count = 0;
    $prefix ??= time() . '-' . getmypid();
    file_put_contents(sprintf('%s/%s-%06d%s', $GLOBALS['folder'], $prefix, ++$count, $suffix), $bytes);
}

/** Returns the body of the answer, and adds what it finds out to $entry. */
function serve(array $request, array &$entry): string
{
    $url = parse_url($request['target']);
    parse_str($url['query'] ?? '', $query);
    demand($request['method'] === 'POST', 'only POST', 405);
    demand(($request['headers']['content-type'] ?? '') === 'application/json', 'only JSON', 415);
    $authorization = $request['headers']['authorization'] ?? null;
    demand(in_array(setting('authorization'), [null, $authorization], true), 'who are you?', 401);
    if (str_ends_with($url['path'], '/push.v1.PusherService/Push')) {
        $profile = check_pyroscope($request['body'], $entry);
        if (is_kept($entry)) {
            store('.pb.gz', $profile);
        }
        return '{}';
    }
    demand(str_ends_with($url['path'], '/run/import'), 'not found', 404);
    demand(in_array(setting('token'), [null, $query['token'] ?? null], true), 'bad token', 401);
    check_xhgui($request['body']);
    store('.json', $request['body']);
    return json_encode(['ok' => true, 'id' => uniqid(), 'size' => strlen($request['body'])]);
}

/** The status, further headers and body; status 0 for no answer. */
function answer(string $behaviour, array $request, array &$entry): array
{
    static $poisoned = [];
    if ($behaviour === 'poison' || isset($poisoned[$entry['digest']])) {
        $behaviour = $poisoned[$entry['digest']] = '500';
    }
    [$word, $seconds] = explode(' ', "$behaviour ");
    try {
        return match ($word) {
            'ok' => [200, '', serve($request, $entry)],
            'stall', 'drop' => [0, '', ''],
            'page' => [200, '', '<!DOCTYPE html><title>Log in</title>'],
            'redirect' => [307, "Location: /moved{$request['target']}\r\n", ''],
            'echo' => [400, '', $request['target'] . ' ' . ($request['headers']['authorization'] ?? '')],
            default => [(int) $word, $seconds ? "Retry-After: $seconds\r\n" : '', '{"message":"as planned"}'],
        };
    } catch (Refusal $refusal) {
        return [$refusal->getCode(), '', json_encode(['message' => $refusal->getMessage()])];
    }
}

$folder = $argv[1];
$address = (isset($argv[3]) ? 'tls' : 'tcp') . '://127.0.0.1:' . ($argv[2] ?? 0);
$context = stream_context_create(['ssl' => ['local_cert' => $argv[3] ?? '']]);
$server = stream_socket_server($address, context: $context) or exit(1);
file_put_contents("$folder/port", explode(':', stream_socket_get_name($server, false))[1]);
echo "ready\n";

$stalled = [];
while (!file_exists("$folder/stop")) {
    $client = @stream_socket_accept($server, 0.1);
    $request = $client ? read_request($client) : null;
    if (!$request) {
        continue;
    }
    $behaviour = next_behaviour();
    $entry = ['time' => microtime(true), 'target' => $request['target'],
        'headers' => $request['headers'], 'digest' => md5($request['body'])];
    [$status, $headers, $body] = answer($behaviour, $request, $entry);
    $entry += ['status' => $status, 'answer' => $body];
    file_put_contents("$folder/requests", json_encode($entry) . "\n", FILE_APPEND);
    if ($behaviour === 'stall') {
        $stalled[] = $client;
        continue;
    }
    if ($status) {
        $size = strlen($body);
        @fwrite($client, "HTTP/1.1 $status -\r\nConnection: close\r\nContent-Length: $size\r\n$headers\r\n$body");
    }
    fclose($client);
}
