<?php
// A run with a known order: load, a query, two naps in a row, many short calls, and saving.

declare(strict_types=1);

function load(): string
{
    $data = str_repeat('x', 8 << 20);
    usleep(30000);

    return $data;
}

function nap(): void
{
    usleep(20000);
}

function tiny(int $n): int
{
    return $n + 1;
}

function crunch(): void
{
    for ($i = 0; $i < 200000; $i++) {
        tiny($i);
    }
}

function lookUp(PDO $database): void
{
    $database->query("SELECT 'secret'");
}

function save(): void
{
    usleep(150000);
}

$data = load();
if (extension_loaded('pdo_sqlite')) {
    lookUp(new PDO('sqlite::memory:'));
}
nap();
nap();
crunch();
unset($data);
save();
