<?php
// Serves the main page of the wiki in the current folder, and saves the trace in the file $argv[1].

$runFile = $argv[1];
$_GET = $_REQUEST = ['title' => 'Main_Page'];
$_SERVER += [
    'REMOTE_ADDR' => '127.0.0.1',
    'REQUEST_METHOD' => 'GET',
    'REQUEST_URI' => '/index.php?title=Main_Page',
];
register_shutdown_function(fn () => file_put_contents($runFile, serialize(xhprof_disable())));
xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY);
require getcwd() . '/index.php';
