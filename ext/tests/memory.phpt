--TEST--
The memory metrics mu and pmu count the program's allocations, not the profiler's
--SKIPIF--
<?php if (getenv('USE_ZEND_ALLOC') === '0') die("skip only PHP's allocator counts bytes");
--FILE--
<?php
require __DIR__ . '/check.inc';
function grab() { $GLOBALS['blob'] = str_repeat('x', $GLOBALS['size']); }
function drop() { $GLOBALS['blob'] = null; }
function down($n) { $n && down($n - 1); }
$size = 8 << 20;
$blob = null;
down(1);
xhprof_enable(XHPROF_FLAGS_MEMORY);
grab();
drop();
down(1000);
$profile = xhprof_disable();
between('mu of grab', $size, $size + 100000, $profile['main()==>grab']['mu']);
between('pmu of grab', $size - 1000000, $size + 100000, $profile['main()==>grab']['pmu']);
between('mu of drop', -$size - 100000, -$size + 100000, $profile['main()==>drop']['mu']);
between('mu of 1,000 new edges', 0, 1000, $profile['main()==>down']['mu']);
echo "done\n";
--EXPECT--
done
