--TEST--
xhprof.name_by_argument names the calls in samples too
--INI--
xhprof.name_by_argument=hook:1
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function hook($name, $inner = null) { $inner ? hook($inner) : usleep(30000); }
show_stacks(2, '/usleep/', function () {
    xhprof_sample_enable();
    hook('first');
    hook('second', 'third');
    return xhprof_sample_disable();
});
--EXPECT--
main()==>hook#first==>usleep
main()==>hook#second==>hook#third==>usleep
