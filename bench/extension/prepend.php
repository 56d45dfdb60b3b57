<?php
// Profiles a web request in the mode that its X-Mode header names. At its end, adds the CPU seconds
// that the server has used so far to the file $CPU_LOG.

declare(strict_types=1);

require __DIR__ . '/profilers.php';

(function (): void {
    $stop = start_profiler($_SERVER['HTTP_X_MODE']);
    // Registered during shutdown, so that it runs after the application's shutdown functions.
    register_shutdown_function('register_shutdown_function', function () use ($stop): void {
        $stop();
        file_put_contents(getenv('CPU_LOG'), cpu_seconds() . "\n", FILE_APPEND);
    });
})();
