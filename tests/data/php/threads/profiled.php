<?php
// For host.c. A request for /HOW/NAME runs functions named after NAME. Unless HOW is "auto", it
// profiles them itself, and prints "ok" if the result has all of its own work and none of another's.

[, $how, $name] = explode('/', $_SERVER['REQUEST_URI']);
eval("function leaf_$name(int \$i): string { return str_repeat('x', 1000 + \$i % 7); }
      function work_$name(): array {
          for (\$i = 0; \$i < 1000; \$i++) \$kept[] = leaf_$name(\$i);
          usleep(5000);
          return \$kept;
      }");

function judge(string $name, bool $is_whole, array $stacks): void {
    preg_match_all('/(?:work|leaf)_(\w+)/', implode(' ', $stacks), $found);
    echo $is_whole && !array_diff($found[1], [$name]) ? "ok\n" : "$name: " . json_encode($stacks) . "\n";
}

if ($how === 'trace') {
    xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY);
    "work_$name"();
    $run = xhprof_disable();
    judge($name, $run["work_$name==>leaf_$name"]['ct'] === 1000 && $run["leaf_$name==>str_repeat"]['ct'] === 1000
        && $run["work_$name==>usleep"]['wt'] >= 4000, array_keys($run));
} elseif ($how === 'sample') {
    // On a busy machine the timer's thread may miss a short run altogether.
    for ($tries = 0, $is_seen = false; !$is_seen && $tries < 200; $tries++) {
        xhprof_sample_enable();
        "work_$name"();
        $samples = xhprof_sample_disable();
        $is_seen = (bool) preg_grep("/work_$name==>usleep/", $samples);
    }
    judge($name, $is_seen, $samples);
} else {
    $kept = "work_$name"();
}
