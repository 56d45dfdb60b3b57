<?php
// Two chains of tiny functions take turns in the same memory. No "a" ever calls a "b".

function a3($x) { return $x * 3 + 1; }
function b3($x) { return $x * 5 + 2; }
function a2($x) { return a3($x) + a3($x + 1); }
function b2($x) { return b3($x) + b3($x + 1); }
function a1($x) { return a2($x) % 1000; }
function b1($x) { return b2($x) % 1000; }

echo "ready\n";
for ($x = 0; ; ) {
    $x = b1(a1($x));
}
