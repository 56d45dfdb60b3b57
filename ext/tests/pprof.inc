<?php
// Reads what xhprof_pprof() returns. tests/cli/run.bats gives the same format to `go tool pprof`.

function read_varint(string $bytes, int &$at): int
{
    for ($value = $shift = 0; ($byte = ord($bytes[$at++])) & 0x80; $shift += 7) {
        $value |= ($byte & 0x7f) << $shift;
    }
    return $value | $byte << $shift;
}

function read_packed(string $bytes): array
{
    for ($values = [], $at = 0; $at < strlen($bytes);) {
        $values[] = read_varint($bytes, $at);
    }
    return $values;
}

/** Each field's values, by its number. */
function read_message(string $bytes): array
{
    for ($fields = [], $at = 0; $at < strlen($bytes);) {
        $tag = read_varint($bytes, $at);
        $value = read_varint($bytes, $at);
        $fields[$tag >> 3][] = $tag & 2 ? substr($bytes, $at, $value) : $value;
        $at += $tag & 2 ? $value : 0;
    }
    return $fields;
}

/** Not every PHP has zlib. */
function gunzip(string $bytes): string
{
    $file = tempnam(sys_get_temp_dir(), 'pprof');
    file_put_contents($file, $bytes);
    $unpacked = shell_exec('gzip -dc <' . escapeshellarg($file) . ' 2>&1 || echo broken');
    unlink($file);
    same('gzip finds the file broken', false, str_ends_with($unpacked, "broken\n"));
    return $unpacked;
}

/** The samples in order. Each has its `values` by type, its numeric `labels`, and its `stack` of
 * frames, outermost first. A frame has a `name`, a `file`, its `first_line` and its `line`. */
function read_samples(string $file): array
{
    $profile = read_message(gunzip($file));
    $strings = $profile[6];
    $types = array_map(fn ($type) => $strings[read_message($type)[1][0]], $profile[1]);
    foreach (array_map('read_message', $profile[5]) as $function) {
        $functions[$function[1][0]] = [
            'name' => preg_replace('/\{closure:[^}]*}/', '{closure}', $strings[$function[2][0]]),
            'file' => isset($function[4]) ? $strings[$function[4][0]] : null,
            'first_line' => $function[5][0] ?? null,
        ];
    }
    foreach (array_map('read_message', $profile[4]) as $location) {
        $line = read_message($location[4][0]);
        $frames[$location[1][0]] = $functions[$line[1][0]] + ['line' => $line[2][0]];
    }
    foreach (array_map('read_message', $profile[2]) as $sample) {
        $labels = [];
        foreach (array_map('read_message', $sample[3] ?? []) as $label) {
            $labels[$strings[$label[1][0]]] = $label[3][0];
        }
        $samples[] = [
            'values' => array_combine($types, read_packed($sample[2][0])),
            'labels' => $labels,
            'stack' => array_map(fn ($id) => $frames[$id], array_reverse(read_packed($sample[1][0]))),
        ];
    }
    return $samples;
}

/** @return array{array, array} each path's values by their type, and each function's "file:line" */
function read_pprof(string $file): array
{
    foreach (read_samples($file) as ['stack' => $stack, 'values' => $values]) {
        $path = implode(';', array_column($stack, 'name'));
        same("samples before this one of $path", false, isset($paths[$path]));
        $paths[$path] = $values;
        $leaf = end($stack);
        $places[$leaf['name']] = $leaf['file'] ? "{$leaf['file']}:{$leaf['first_line']}" : null;
    }
    ksort($paths, SORT_STRING);
    return [$paths, $places];
}

function show_paths(array $paths): void
{
    foreach ($paths as $path => $values) {
        if (!str_ends_with($path, 'xhprof_disable')) {
            echo "$path {$values['ct']}\n";
        }
    }
}
