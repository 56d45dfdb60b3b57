<?php
// Samples generators that delegate to others, and prints the stacks that sleep.

function leaf() { yield 1; usleep(40000); yield 2; usleep(40000); }
function middle() { yield from leaf(); }
function top() { yield from middle(); }
function other($shared) { yield from $shared; }
function consume() { foreach (top() as $_); }

show_stacks(3, '/usleep/', function () {
    xhprof_sample_enable();
    foreach (top() as $_);
    consume();
    $shared = leaf();
    [$first, $second] = [other($shared), other($shared)];
    $first->current();
    foreach ($second as $_);
    return xhprof_sample_disable();
});
