--TEST--
Wrong options and settings get a warning or a TypeError, and none of the program's code is called
--FILE--
<?php
require __DIR__ . '/check.inc';
class Sly { function __toString() { echo "called\n"; return 'leaf'; } }
set_error_handler(function ($level, $message) { echo $message, "\n"; });
foreach ([[0, 42], [[]], [8], [0, null], [0, ['ignored_functions' => 7]], [0, ['ignored_functions' => [new Sly()]]],
    [0, ['call_paths' => 'yes']]] as $arguments) {
    try {
        xhprof_enable(...$arguments);
        check_consistency(xhprof_disable());
    } catch (TypeError $error) {
        echo get_class($error), "\n";
    }
}
ini_set('xhprof.collect_additional_info', '3');
xhprof_enable();
xhprof_disable();
var_dump(ini_set('xhprof.sampling_limit', '-1'), ini_set('xhprof.auto_share', '1'));
ini_set('xhprof.sampling_depth', '-1');
foreach (['0', (string) PHP_INT_MAX] as $interval) {
    ini_set('xhprof.sampling_interval', $interval);
    xhprof_sample_enable();
    same('samples', true, is_array(xhprof_sample_disable()));
}

set_error_handler(fn () => throw new Exception());
try { xhprof_enable(8); } catch (Exception) { var_dump(xhprof_disable()); }
--EXPECT--
TypeError
TypeError
xhprof_enable(): $flags must be a sum of XHPROF_FLAGS_* constants; ignoring the other bits
xhprof_enable(): Option "ignored_functions" must be a string or a list of strings
xhprof_enable(): Option "ignored_functions" must be a string or a list of strings
xhprof_enable(): Option "call_paths" must be true or false
xhprof_enable(): xhprof.collect_additional_info must be 0, 1 or 2; using 1
xhprof.sampling_limit must be a number above 0, not "-1"
bool(false)
bool(false)
xhprof_sample_enable(): xhprof.sampling_interval must be from 100 to 2147483647 microseconds; using 100
xhprof_sample_enable(): xhprof.sampling_depth must be above 0; keeping whole stacks
xhprof_sample_enable(): xhprof.sampling_interval must be from 100 to 2147483647 microseconds; using 2147483647
xhprof_sample_enable(): xhprof.sampling_depth must be above 0; keeping whole stacks
NULL
