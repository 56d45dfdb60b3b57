<?php
// A page of some milliseconds, with stacks of many shapes, part of it spent waiting.

declare(strict_types=1);

function render(int $depth): string
{
    if ($depth === 0) {
        return json_encode(range(0, 200));
    }
    $parts = array_map(render(...), array_fill(0, random_int(1, 3), $depth - 1));
    return $depth % 2 ? md5(implode($parts)) : preg_replace('/\d+/', 'n', implode($parts));
}

render(random_int(4, 9));
usleep(random_int(0, 4000));
echo 'served by ', getmypid();
