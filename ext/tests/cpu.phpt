--TEST--
CPU time goes to the functions that used it, and adds up to what getrusage says
--FILE--
<?php
require __DIR__ . '/check.inc';
function tiny() { return getmypid(); }
function busy() { burn(60000); }
function chatty() { for ($end = cpu_used() + 60000; cpu_used() < $end;) { tiny(); } }
function napping() { for ($i = 0; $i < 20; $i++) { usleep(5000); } }
xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_NO_BUILTINS);
$marks = [cpu_used()];
foreach (['busy', 'napping', 'chatty'] as $function) {
    $function();
    $marks[] = cpu_used();
}
$profile = xhprof_disable();
check_consistency($profile);
foreach (['busy', 'napping', 'chatty'] as $i => $function) {
    $used = $marks[$i + 1] - $marks[$i];
    between("cpu of $function", $used * 0.95 - 20000, $used * 1.05 + 1000, $profile["main()==>$function"]['cpu']);
}
echo "done\n";
--EXPECT--
done
