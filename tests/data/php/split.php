<?php
// Usage: php split.php DEPTH STEPS. Below DEPTH frames, all of different functions, splits its work
// 3 to 1 between heavy() and light().

function heavy($steps) { for ($i = $x = 0; $i < $steps; $i++) { $x = ($x * 3 + $i) % 1009; } }
function light($steps) { for ($i = $x = 0; $i < $steps; $i++) { $x = ($x * 3 + $i) % 1009; } }

function work($steps) {
    echo "ready\n";
    for (;;) {
        // Uneven turns keep the program from falling into step with a sampler.
        $turn = mt_rand($steps, 2 * $steps);
        heavy(3 * $turn);
        light($turn);
    }
}

$callee = 'work';
for ($level = 3; $level < $argv[1]; $level++) {
    eval("function level$level(\$steps) { $callee(\$steps); }");
    $callee = "level$level";
}
$callee((int) $argv[2]);
