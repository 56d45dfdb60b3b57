<?php
// Usage: php random-runs.php COUNT
// Writes seeded runs with awkward names into the current folder, each in three forms.

const PIECES = ['get', 'Cache::', 'é', "\xff", "\0", "\n", "'", '"', '\\', '[', ']', ' ', ')', '";', 'Array'];

for ($seed = 1; $seed <= $argv[1]; $seed++) {
    mt_srand($seed);
    $names = ['main()'];
    $run = ['main()' => ['ct' => 1, 'wt' => 1000, 'mu' => 0]];
    for ($edges = mt_rand(1, 30); $edges > 0; $edges--) {
        $name = 'f';
        for ($pieces = mt_rand(0, 4); $pieces > 0; $pieces--) {
            $name .= PIECES[array_rand(PIECES)];
        }
        $run[$names[array_rand($names)] . "==>$name"] =
            ['ct' => mt_rand(1, 99), 'wt' => mt_rand() << 20, 'mu' => mt_rand(-9999, 9999)];
        $names[] = $name;
    }
    file_put_contents("$seed.xhprof", serialize($run));
    file_put_contents("$seed.var_export", var_export($run, true));
    file_put_contents("$seed.print_r", print_r($run, true));
}
