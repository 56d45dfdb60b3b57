--TEST--
Included files and eval() are shown as calls, unless xhprof.trace_includes is off
--FILE--
<?php
require __DIR__ . '/check.inc';
function leaf() { getmypid(); }
$folder = scratch();
foreach ([1, 0] as $setting) {
    ini_set('xhprof.trace_includes', $setting);
    file_put_contents("$folder/$setting.php", '<?php leaf();');
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
    include "$folder/$setting.php";
    eval('leaf();');
    try { eval('syntax error'); } catch (ParseError) { }
    show(xhprof_disable());
    echo "\n";
}
--EXPECTF--
eval==>leaf 1
main()==>eval 1
main()==>eval::%sincludes.php(%d) : eval()'d code 1
main()==>eval::%sincludes.php(%d) : eval()'d code 1
main()==>load::scratch/1.php 1
main()==>run_init::scratch/1.php 1
run_init::scratch/1.php==>leaf 1

main()==>eval::%sincludes.php(%d) : eval()'d code 1
main()==>eval::%sincludes.php(%d) : eval()'d code 1
main()==>leaf 2
main()==>load::scratch/0.php 1
