<?php
// As auto_prepend_file, samples each request with Excimer and appends it to $EXCIMER_LOG, folded.
declare(strict_types=1);

$GLOBALS['excimer'] = new ExcimerProfiler();
$GLOBALS['excimer']->setPeriod(0.002);
$GLOBALS['excimer']->setFlushCallback(static function (ExcimerLog $log): void {
    file_put_contents(getenv('EXCIMER_LOG'), $log->formatCollapsed(), FILE_APPEND);
}, PHP_INT_MAX);
$GLOBALS['excimer']->start();
