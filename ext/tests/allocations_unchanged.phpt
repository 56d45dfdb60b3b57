--TEST--
The limit, the figures of memory and the gathering of free pages are as without tracking
--SKIPIF--
<?php if (getenv("USE_ZEND_ALLOC") === "0") die("skip needs the limit and the figures of the allocator of PHP");
--FILE--
<?php
require __DIR__ . '/allocations.inc';
$code = <<<'PHP'
<?php
function fill($size, $total) { for ($all = []; $total > 0; $total -= $size) $all[] = str_repeat('x', $size); return $all; }
$start = memory_get_usage();
$all = fill(1000, 10 << 20);
echo memory_get_usage() - $start, ' ', memory_get_peak_usage() - $start, ' ', memory_get_usage(true), "\n";
// These fit only once the pages of the blocks before them have been gathered.
$all = null;
$all = fill(2000, 10 << 20);
$all = null;
$all = str_repeat('x', 8 << 20);
$all = null;
fill(500, 8 << 20);
var_dump(gc_mem_caches() > 4 << 20, ini_set('memory_limit', '40M'));
$all = fill(1000, 20 << 20);
echo "fits\n";
$more = fill(1000, 30 << 20);
PHP;
$outputs = [];
foreach ([0, 1] as $share) {
    [$output, $runs] = track($code, ['memory_limit' => '16M', 'xhprof.auto_share' => $share]);
    same('runs', $share, count($runs));
    $outputs[] = preg_replace('/ \(tried.*/s', '', $output);
}
same('the output', $outputs[0], $outputs[1]);
same('its end', 1, preg_match('/true.*fits.*Allowed memory size of 41943040/s', $outputs[1]));
echo "done\n";
--EXPECT--
done
