--TEST--
A trace's entries have the integer metrics that the flags ask for, in PECL's order, and sleeping uses no CPU
--FILE--
<?php
require __DIR__ . '/check.inc';
function own() { usleep(1); }
xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY);
$start = microseconds();
usleep(200000);
$took = microseconds() - $start;
own();
$profile = xhprof_disable();
check_consistency($profile);
foreach ($profile as $key => $metrics) {
    same("types in $key", ['ct', 'wt', 'cpu', 'mu', 'pmu'], array_keys(array_filter($metrics, 'is_int')));
}
between('wt of usleep', 199000, $took + 1000, $profile['main()==>usleep']['wt']);
between('cpu of usleep', 0, 50000, $profile['main()==>usleep']['cpu']);

foreach ([0, XHPROF_FLAGS_NO_BUILTINS, XHPROF_FLAGS_CPU, XHPROF_FLAGS_MEMORY] as $flags) {
    xhprof_enable(flags: $flags, options: []);
    own();
    $profile = xhprof_disable();
    echo implode(' ', array_keys($profile)), ': ', implode(' ', array_keys($profile['main()'])), "\n";
}
--EXPECT--
own==>usleep main()==>own main()==>xhprof_disable main(): ct wt
main()==>own main(): ct wt
own==>usleep main()==>own main()==>xhprof_disable main(): ct wt cpu
own==>usleep main()==>own main()==>xhprof_disable main(): ct wt mu pmu
