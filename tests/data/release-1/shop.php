<?php
// The program behind the samples in this folder. They hold its line numbers, so don't move a line.

final class Cart
{
    public function total(): void
    {
        for ($item = 0; $item < 3; $item++) {
            price();
        }
    }

    public function lock(string $path): void
    {
        $file = fopen($path, 'c');
        echo "ready\n";
        flock($file, LOCK_EX);
    }
}

function price(): void
{
    usleep(20000);
}

function render(int $depth): void
{
    $depth > 0 ? render($depth - 1) : price();
}

if (isset($_REQUEST['wait']) || isset($argv[1])) {
    (new Cart())->lock(__DIR__ . '/cart.lock');
} else {
    (new Cart())->total();
    render(1);
}
