--TEST--
Small, large and resized blocks are estimated without bias, also when they come in a rhythm
--FILE--
<?php
require __DIR__ . '/allocations.inc';
// str_repeat() asks for 32 bytes more than the length. These are sizes that PHP does not round up.
[$output, [$run]] = track(<<<'PHP'
<?php
function text($block) { return $block - 32; }
function small($n) { return str_repeat('s', $n); }
function medium($n) { return str_repeat('m', $n); }
function garbage($n) { return str_repeat('g', $n); }
function huge($n) { return str_repeat('h', $n); }
function grow($n) { for ($s = ''; $n--;) $s .= '0123456789abcdef'; return $s; }
$kept = new SplFixedArray(80000);
for ($i = 0; $i < 40000; $i++) {
    $kept[2 * $i] = small(text(256));
    $kept[2 * $i + 1] = medium(text(384));
    $gone = garbage(text(384));
}
$huge = huge(text(8 << 20));
$grown = grow(getenv('USE_ZEND_ALLOC') === '0' ? 4096 : 1 << 18);
if (getenv('USE_ZEND_ALLOC') !== '0') echo strlen($grown);
PHP);
near('small', 40000 * 256, bytes($run, 'live', 'small'));
near('medium', 40000 * 384, bytes($run, 'live', 'medium'));
near('garbage made', 40000 * 384, bytes($run, 'allocated', 'garbage'));
between('garbage left', 0, 70000, bytes($run, 'live', 'garbage'));
near('huge', 8 * MIB, bytes($run, 'live', 'huge'));
if ($output) {
    near('grown', (int) $output, bytes($run, 'live', 'grow'));
    between('growing', 3.5 * MIB, 200 * MIB, bytes($run, 'allocated', 'grow'));
}
echo "done\n";
--EXPECT--
done
