<?php
// What Pyroscope and XHGui refuse with their default settings. Where they would silently change a
// profile instead, as by cutting a deep stack, these rules refuse it too.

declare(strict_types=1);

final class Refusal extends Exception
{
}

function demand(bool $holds, string $message, int $status = 400): void
{
    if (!$holds) {
        throw new Refusal($message, $status);
    }
}

function varint(string $bytes, int &$at): int
{
    for ($value = $shift = 0;; $shift += 7) {
        demand($at < strlen($bytes), 'the profile is cut off');
        $byte = ord($bytes[$at++]);
        $value |= ($byte & 127) << $shift;
        if ($byte < 128) {
            return $value;
        }
    }
}

/** A protocol buffer's values, in a list for each field number. */
function fields(string $bytes): array
{
    for ($fields = [], $at = 0; $at < strlen($bytes);) {
        $tag = varint($bytes, $at);
        $value = varint($bytes, $at);
        if (($tag & 7) === 2) {
            [$value, $at] = [substr($bytes, $at, $value), $at + $value];
        }
        $fields[$tag >> 3][] = $value;
    }
    return $fields;
}

/** A repeated number, packed or not. */
function numbers(array $values): array
{
    $numbers = [];
    foreach ($values as $value) {
        for ($at = 0; is_string($value) && $at < strlen($value);) {
            $numbers[] = varint($value, $at);
        }
        if (is_int($value)) {
            $numbers[] = $value;
        }
    }
    return $numbers;
}

function check_labels(array $pairs): array
{
    $labels = array_column($pairs, 'value', 'name');
    demand(count($labels) === count($pairs), 'duplicate label name');
    demand(($labels['__name__'] ?? '') !== '' && ($labels['service_name'] ?? '') !== '', 'missing label');
    foreach ($labels as $name => $value) {
        demand(preg_match('/^[a-zA-Z_]\w{0,1023}$/D', (string) $name) === 1, 'invalid label name');
        demand(strlen($value) <= 2048, 'label value too long');
    }
    return $labels;
}

/** A bucket of 2 MiB that fills at 4 MiB a second. */
function check_rate(int $size): void
{
    static $room = 2 << 20, $last = 0;
    $room = min(2 << 20, $room + (microtime(true) - $last) * (4 << 20));
    $last = microtime(true);
    demand($size <= $room, 'push rate limit exceeded', 429);
    $room -= $size;
}

function check_pprof(string $bytes, array &$entry): void
{
    demand(strlen($bytes) <= 4 << 20, 'exceeds the size limit');
    check_rate(strlen($bytes));
    $profile = fields($bytes) + [1 => [], 2 => [], 9 => [0], 11 => ['']];
    $strings = $profile[6];
    demand(preg_match('//u', implode("\n", $strings)) === 1, 'invalid UTF-8');
    $type_of = fn (string $type): string
        => implode(':', array_map(fn (array $index): string => $strings[$index[0]], fields($type)));
    foreach ($profile[1] as $type) {
        demand(!str_contains($type_of($type), '-'), 'sample type contains -');
        $entry['types'][] = "{$entry['labels']['__name__']}:{$type_of($type)}:{$type_of($profile[11][0])}";
    }
    $entry['millisecond'] = intdiv($profile[9][0], 1000000);
    $entry['start'] = $profile[9][0] / 1e9;
    demand($entry['start'] > time() - 3600 && $entry['start'] < time() + 600, 'outside of ingestion window');
    $entry['stacks'] = count($profile[2]);
    demand($entry['stacks'] <= 16000, 'exceeds the samples count limit');
    $entry['total'] = 0;
    foreach ($profile[2] as $sample) {
        $sample = fields($sample);
        demand(count(numbers($sample[1])) <= 1000, 'would be truncated');
        demand(min(numbers($sample[2])) >= 0, 'would be dropped');
        demand(count($entry['labels']) + count($sample[3] ?? []) <= 30, 'too many labels');
        $entry['total'] += numbers($sample[2])[0];
    }
}

/** Returns the gzipped profile, and adds its labels, types and sizes to $entry. */
function check_pyroscope(string $body, array &$entry): string
{
    $series = json_decode($body, true)['series'][0] ?? null;
    demand(isset($series['labels'], $series['samples'][0]['rawProfile']), 'no profiles received');
    $entry['labels'] = check_labels($series['labels']);
    $entry['id'] = $series['samples'][0]['ID'] ?? '';
    demand(preg_match('/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/D', $entry['id']) === 1, 'bad ID');
    $gzipped = (string) base64_decode($series['samples'][0]['rawProfile'], true);
    demand(base64_encode($gzipped) === $series['samples'][0]['rawProfile'], 'bad base64');
    $bytes = @gzdecode($gzipped);
    demand($bytes !== false, 'not gzipped');
    check_pprof($bytes, $entry);
    return $gzipped;
}

/** Whether Pyroscope keeps a profile that it accepted: one for each set of labels and millisecond. */
function is_kept(array $entry): bool
{
    static $seen = [];
    $key = json_encode([$entry['labels'], $entry['millisecond']]);
    $is_first = !isset($seen[$key]);
    $seen[$key] = true;
    return $is_first;
}

function check_xhgui(string $body): void
{
    demand(strlen($body) <= 5 << 20, '<html>413 Request Entity Too Large</html>', 413);
    $run = json_decode($body, true);
    demand(is_array($run), 'Failed to decode payload', 401);
    demand(isset($run['profile']['main()']['wt']), 'no main()', 500);
    foreach (['url', 'simple_url', 'get', 'env', 'SERVER', 'request_ts_micro'] as $key) {
        demand(isset($run['meta'][$key]), "no $key", 500);
    }
    $time = $run['meta']['request_ts_micro'];
    demand(is_int($time['sec'] ?? null) && is_int($time['usec'] ?? null), 'no time', 500);
}
