--TEST--
Samples at 1 ms find loops without calls, long builtins and recursion
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
function spin() { for ($i = $x = 0; $i < 10000000; $i++) { $x ^= $i; } return $x; }
function digest() { return hash_pbkdf2('sha256', 'a', 'b', 30000); }
function down($n) { $n ? down($n - 1) : usleep(30000); }
function run() {
    xhprof_sample_enable();
    foreach (['spin', 'digest', 'down'] as $function) {
        for ($end = hrtime(true) + 1e8; hrtime(true) < $end;) {
            $function(2);
        }
    }
    $samples = xhprof_sample_disable();
    between('samples', 300, PHP_INT_MAX, count($samples));
    return frequent(70, $samples);
}
show_stacks(3, '/(spin|pbkdf2|usleep)$/', 'run');
--EXPECT--
main()==>digest==>hash_pbkdf2
main()==>down==>down@1==>down@2==>usleep
main()==>spin
