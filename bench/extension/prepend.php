<?php
// Profiles a web request in the mode that its X-Mode header names. Without that header, it only
// prints the CPU seconds that the server has used so far.

declare(strict_types=1);

require __DIR__ . '/profilers.php';

if (!isset($_SERVER['HTTP_X_MODE'])) {
    exit((string) cpu_seconds());
}
// Registered during shutdown, so that it runs after the application's shutdown functions.
register_shutdown_function('register_shutdown_function', start_profiler($_SERVER['HTTP_X_MODE']));
