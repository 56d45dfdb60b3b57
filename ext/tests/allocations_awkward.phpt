--TEST--
Allocations are tracked in magic calls, generators, Fibers, attributes, destructors and evaluated code
--FILE--
<?php
require __DIR__ . '/allocations.inc';
$code = <<<'PHP'
<?php
function make() { return str_repeat('x', 100000); }
class Magic {
    function __call($name, $arguments) { return make(); }
    static function __callStatic($name, $arguments) { return make(); }
    function __destruct() { make(); }
}
#[Attribute] class Mark { function __construct() { make(); } }
// Opcache works these calls out as it compiles.
#[Mark] function folded() { return [str_repeat('a', 2000), str_repeat('b', 2000), str_repeat('c', 2000)]; }
function inner() { yield make(); yield [make()]; }
function outer($depth) { yield from $depth ? outer($depth - 1) : inner(); }
for ($i = $count = 0; $i < 1000; $i++) {
    $magic = new Magic;
    $magic->any($i, 2, 3);
    Magic::any($i);
    (fn () => make())->__invoke();
    foreach (outer(3) as $made) $count++;
    eval('make();');
    array_map('make', [1]);
    // PHP 8.0 crashes here if any extension observes calls.
    PHP_VERSION_ID < 80100 ? make() : (new ReflectionFunction('folded'))->getAttributes()[0]->newInstance();
    try { (function () { $local = new Magic; throw new Exception; })(); } catch (Exception $e) {}
    class_exists('Fiber') ? (new Fiber('make'))->start() : make();
}
echo $count;
PHP;
foreach ([0, 1] as $tracing) {
    [$output, [$run]] = track($code, ['xhprof.tracing' => $tracing]);
    same('the output', '2000', $output);
    near('made', 11 * 1000 * 100000, bytes($run, 'allocated', 'make'));
}
echo "done\n";
--EXPECT--
done
