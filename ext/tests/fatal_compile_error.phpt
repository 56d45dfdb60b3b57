--TEST--
A fatal error while a file is compiled ends that file's load:: call in the trace
--INI--
display_errors=0
--FILE--
<?php
require __DIR__ . '/check.inc';
function collect() { show(xhprof_disable()); }
register_shutdown_function('collect');
file_put_contents($file = scratch() . '/bad.php', '<?php function collect() {}');
xhprof_enable();
include $file;
--EXPECT--
main()==>collect 1
main()==>load::scratch/bad.php 1
