--TEST--
With xhprof.tracing = 0, tracing warns, and samples still show builtins, generators and the collector
--INI--
opcache.jit=off
xhprof.tracing=0
xhprof.gc_frame=1
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
xhprof_enable();
var_dump(xhprof_disable());

function spin() { for ($i = $x = 0; $i < 10000000; $i++) { $x ^= $i; } return $x; }
function digest() { return hash_pbkdf2('sha256', 'a', 'b', 30000); }
function down($n) { $n ? down($n - 1) : usleep(30000); }
function wait() {
    $pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    [$read, $none] = [[$pair[0]], null];
    same('streams ready', 0, stream_select($read, $none, $none, 0, 100000));
}
class Slow { public $self; function __destruct() { same('slept', true, time_nanosleep(0, 100000000)); } }
function collect() { $slow = new Slow; $slow->self = $slow; $slow = null; gc_collect_cycles(); }
function run() {
    xhprof_sample_enable();
    foreach (['spin', 'digest', 'down', 'wait', 'collect'] as $function) {
        for ($end = hrtime(true) + 1e8; hrtime(true) < $end;) {
            $function(2);
        }
    }
    $samples = xhprof_sample_disable();
    between('samples', 500, PHP_INT_MAX, count($samples));
    return frequent(70, $samples);
}
show_stacks(5, '/(spin|pbkdf2|sleep|select)$/', 'run');
require __DIR__ . '/generators.inc';
--EXPECTF--
Warning: xhprof_enable(): Cannot trace, because xhprof.tracing is 0; set it to 1 in php.ini, or sample instead in %s
NULL
main()==>collect==>gc_collect_cycles==>(garbage collector)==>Slow::__destruct==>time_nanosleep
main()==>digest==>hash_pbkdf2
main()==>down==>down@1==>down@2==>usleep
main()==>spin
main()==>wait==>stream_select
main()==>consume==>top==>middle==>leaf==>usleep
main()==>other==>leaf==>usleep
main()==>top==>middle==>leaf==>usleep
