--TEST--
An ignored function's callees go to its nearest counted caller, and the next run ignores nothing
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { getmypid(); }
class Wrapper { static function wrap($n) { $n ? self::wrap($n - 1) : array_map('leaf', [1]); } }
function top() { Wrapper::wrap(2); leaf(); }
$many = array_map(fn ($n) => "absent$n", range(1, 5000));
foreach (['Wrapper::wrap', [...$many, 'array_map', 'Wrapper::wrap', 'main()', 'TOP', 'lea'], []] as $names) {
    xhprof_enable(0, ['ignored_functions' => $names]);
    top();
    show(xhprof_disable(), '/==>(top|leaf|array_map)/');
    echo "\n";
}
--EXPECT--
array_map==>leaf 1
main()==>top 1
top==>array_map 1
top==>leaf 1

main()==>top 1
top==>leaf 2

Wrapper::wrap@2==>array_map 1
array_map==>leaf 1
main()==>top 1
top==>leaf 1
