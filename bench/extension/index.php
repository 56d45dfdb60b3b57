<?php
// Runs the workload that the query names, as a web request.

declare(strict_types=1);

require __DIR__ . '/workloads.php';

prepare_workload($_GET['workload'])();
