--TEST--
xhprof.auto_call_paths is for traces: a sampled request is still saved as a run file
--FILE--
<?php
require __DIR__ . '/check.inc';
$folder = scratch();
file_put_contents("$folder/page.php", '<?php usleep(5000);');
echo run_php("$folder/page.php", [
    'xhprof.output_dir' => $folder, 'xhprof.auto_share' => 1,
    'xhprof.auto_mode' => 'sample', 'xhprof.auto_call_paths' => 1,
]);
echo count(glob("$folder/*-sampled.xhprof")), ' ', count(glob("$folder/*.pb.gz")), "\n";
--EXPECT--
1 0
