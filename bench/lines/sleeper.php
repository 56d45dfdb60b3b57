<?php
// Sleeps 40 frames deep.

function descend(int $depth): void
{
    $depth > 0 ? descend($depth - 1) : sleep(3600);
}

descend(38);
