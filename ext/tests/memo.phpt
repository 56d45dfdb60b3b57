--TEST--
A trace shows nothing of earlier traces, and leaves their results as they were
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { return str_repeat('x', 100000); }
function down(int $n) { return $n > 0 ? down($n - 1) : leaf(); }
function other() { getmypid(); }
function trace(string $function, int $flags = 0, array $options = []): array {
    xhprof_enable($flags, $options);
    $kept = $function(2);
    return xhprof_disable();
}
$counts = fn (array $profile) => array_map(fn ($metrics) => $metrics['ct'], $profile);
$first = trace('down', XHPROF_FLAGS_MEMORY);
for ($i = 0; $i < 3; $i++) {
    $again = trace('down', XHPROF_FLAGS_MEMORY);
    same('edges, in order', $counts($first), $counts($again));
    same('mu', $first['down@2==>leaf']['mu'], $again['down@2==>leaf']['mu']);
    check_consistency($again);
}
show(trace('other'));
show(trace('other', XHPROF_FLAGS_NO_BUILTINS));
show(trace('other', 0, ['ignored_functions' => 'other']));

// More edges than are remembered, and more keys than there is room for.
$long = str_repeat('n', 100);
for ($i = 0; $i < 200; $i++) {
    eval("function $long$i(\$n) { for (\$i = 0; \$i < \$n; \$i++) ('$long' . \$i)(0); }");
}
foreach ([120, 120, 200, 1, 1, 1] as $n) {
    xhprof_enable();
    for ($i = 0; $i < 200; $i++) {
        "$long$i"($n);
    }
    same("edges for $n", 200 * ($n + 1), count(preg_grep("/==>$long/", array_keys(xhprof_disable()))));
}
same('an earlier result', $counts($first), $counts($again));
foreach (array_keys($again) as $key) {
    $key[0] = '?';
}
same('after writing to keys', $counts($first), $counts(trace('down')));
--EXPECT--
main()==>other 1
other==>getmypid 1
main()==>other 1
main()==>getmypid 1
