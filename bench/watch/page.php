<?php
// A page that takes about half a millisecond, unless its path is /slow. It answers with its own times.
declare(strict_types=1);

function render(): string
{
    for ($text = '', $i = 0; $i < 2000; $i++) {
        $text = md5($text);
    }
    return $text;
}

function ask_backend(): void
{
    usleep(200_000);
}

render();
if ($_SERVER['REQUEST_URI'] === '/slow') {
    ask_backend();
}
$start = $_SERVER['REQUEST_TIME_FLOAT'];
echo json_encode(['time' => $start, 'seconds' => microtime(true) - $start, 'cause' => 'ask_backend']);
