--TEST--
xhprof_pprof() compresses about as well as gzip does, and loses nothing
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/pprof.inc';
mt_srand(1);
// Names of very uneven bytes make deep Huffman trees, and there are enough for several blocks.
for ($names = [], $code = ''; count($names) < 1500;) {
    $names[] = $name = 'f' . count($names) . implode('', array_map(fn () => chr(97 + (int) log(mt_rand(1, 1 << 24), 2)), range(1, 40)));
    $code .= "function $name(\$n) { global \$names; \$n && \$names[mt_rand(0, 1499)](\$n - 1); }";
}
eval($code);
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS, ['call_paths' => true]);
foreach ($names as $name) {
    $name(7);
}
xhprof_disable();
[$paths, $places] = read_pprof(xhprof_pprof());
same('missing names', [], array_diff($names, array_keys($places)));
same('calls', 1500 * 8 + 1, array_sum(array_column($paths, 'ct')));
file_put_contents($file = scratch() . '/profile', gunzip(xhprof_pprof()));
between('size against gzip', 0.5, 1.15, strlen(xhprof_pprof()) / strlen(shell_exec("gzip -c $file")));
echo "done\n";
--EXPECT--
done
