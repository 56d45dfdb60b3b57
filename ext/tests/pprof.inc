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

function read_stored_gzip(string $file): string
{
    for ($bytes = '', $at = 10, $block = ['last' => 0]; !$block['last']; $at += 5 + $block['size']) {
        $block = unpack('Clast/vsize', $file, $at);
        $bytes .= substr($file, $at + 5, $block['size']);
    }
    same('end of the gzip file', bin2hex(pack('VV', crc32($bytes), strlen($bytes))), bin2hex(substr($file, $at)));
    return $bytes;
}

/** @return array{array, array} each path's values by their type, and each function's "file:line" */
function read_pprof(string $file): array
{
    $profile = read_message(read_stored_gzip($file));
    $strings = $profile[6];
    $types = array_map(fn ($type) => $strings[read_message($type)[1][0]], $profile[1]);
    foreach (array_map('read_message', $profile[5]) as $function) {
        $name = $names[$function[1][0]] = preg_replace('/\{closure:[^}]*}/', '{closure}', $strings[$function[2][0]]);
        $places[$name] = isset($function[4]) ? $strings[$function[4][0]] . ':' . $function[5][0] : null;
    }
    foreach (array_map('read_message', $profile[2]) as $sample) {
        $path = implode(';', array_map(fn ($id) => $names[$id], array_reverse(read_packed($sample[1][0]))));
        same("samples before this one of $path", false, isset($paths[$path]));
        $paths[$path] = array_combine($types, read_packed($sample[2][0]));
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
