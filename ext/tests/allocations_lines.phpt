--TEST--
An allocation has its own line, also where the VM does not note it, and under the JIT none
--FILE--
<?php
require __DIR__ . '/allocations.inc';
[, [$run]] = track(<<<'PHP'
<?php
function work($a, $b) {
    $length = strspn($a, 'a');
    $joined = $a . $b;
    $length += strspn($b, 'b');
    $rope = "$a-$b-$a";
    $length += strspn($a, 'b');
    $list = [$a, $length];
    $length += strspn($b, 'a');
    $closure = function () {};
    $padded = str_pad($a, 500);
    return [$joined, $rope, $list, $closure, $padded];
}
for ($i = 0; $i < 20000; $i++) work(str_repeat('a', 100 + $i % 2), str_repeat('b', 100));
PHP, ['xhprof.tracing' => 0]);
// The first call also allocates the function's caches.
$lines = array_filter(by_line($run, 'allocated', 'work'), fn ($bytes) => $bytes > 100000);
if (has_jit() || PHP_VERSION_ID >= 80200) {
    same('lines', has_jit() ? [0, 11] : [4, 6, 8, 10, 11, 12], array_keys($lines));
} else {
    // Beside a closure, these versions may leave a line unknown.
    same('wrong lines', [], array_values(array_diff(array_keys($lines), [0, 4, 6, 8, 10, 11, 12])));
    same('missing lines', [], array_values(array_diff([4, 6, 11], array_keys($lines))));
}
echo "done\n";
--EXPECT--
done
