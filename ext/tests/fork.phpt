--TEST--
A forked child finishes the trace that it inherited, and the parent's is untouched
--SKIPIF--
<?php if (!function_exists('pcntl_fork')) die("skip this PHP has no pcntl");
--FILE--
<?php
require __DIR__ . '/check.inc';
function split_process() { burn(50000); return pcntl_fork(); }
function child_work() { burn(30000); usleep(100000); }
xhprof_enable(XHPROF_FLAGS_CPU);
if (($child = split_process()) === 0) {
    child_work();
    $used = cpu_used();
    $profile = xhprof_disable();
    show($profile, '/==>(split|child)/');
    between('cpu in the child', 25000, $used + 1000, $profile['main()==>child_work']['cpu']);
    between('cpu in all', 70000, PHP_INT_MAX, $profile['main()']['cpu']);
    exit;
}
pcntl_waitpid($child, $status);
show(xhprof_disable(), '/==>(split|child)/');
--EXPECT--
main()==>child_work 1
main()==>split_process 1
main()==>split_process 1
