--TEST--
With xhprof.tracing = 0, time goes to the call that took it, and not to the one that comes next
--INI--
opcache.jit=off
xhprof.tracing=0
xhprof.sampling_interval=200
xhprof.sampling_limit=2000000
--FILE--
<?php
require __DIR__ . '/check.inc';
// Nothing in here lets PHP be interrupted.
function slow($text) { return $text . $text; }
function innocent($n) { return abs($n); }
function left($n) { return only_left($n) + 1; }
function right($n) { return only_right($n) + 1; }
function only_left($n) { return crc32("$n"); }
function only_right($n) { return strrev("$n"); }
function deep($n) { $n ? deep($n - 1) : usleep(50000); }
function sample(callable $work): array {
    xhprof_sample_enable();
    for ($end = cpu_used() + 200000; cpu_used() < $end;) {
        $work();
    }
    return xhprof_sample_disable();
}

$text = str_repeat('x', 4000000);
$samples = sample(function () use ($text) { slow($text); innocent(1); });
between('share of innocent', 0, 0.1, count(preg_grep('/innocent/', $samples)) / count($samples));
between('share of slow', 0.3, 1, count(preg_grep('/==>slow$/', $samples)) / count($samples));

$samples = sample(function () {
    for ($i = $sum = 0; $i < 20000; $i++) {
        $sum += left($i) + (fn () => right($i))() - left($i) - right($i);
    }
    same('the sum', 0, $sum);
});
$possible = '/^main\(\)(==>\{closure[^=]*){0,2}(==>(left(==>only_left(==>crc32)?)?|right(==>only_right(==>strrev)?)?'
    . '|same|cpu_used(==>getrusage)?|xhprof_sample_\w+))?$/';
same('impossible stacks', [], array_unique(preg_grep($possible, $samples, PREG_GREP_INVERT)));

ini_set('xhprof.sampling_depth', '2');
show_stacks(1, '/usleep/', function () {
    xhprof_sample_enable();
    deep(5000);
    return xhprof_sample_disable();
});
--EXPECT--
deep@5000==>usleep
