<?php
// As auto_prepend_file, saves the script's trace as the file $RUN_FILE.
declare(strict_types=1);

xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY);
register_shutdown_function(static function (): void {
    $path = getenv('RUN_FILE');
    file_put_contents("$path.part", serialize(xhprof_disable()));
    rename("$path.part", $path);
});
