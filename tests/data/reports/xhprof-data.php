<?php
// Prints, by function, what the XhprofData of the wiki in $argv[1] makes of the run in $argv[2].

require "$argv[1]/vendor/autoload.php";
require "$argv[1]/includes/libs/XhprofData.php";

$data = new XhprofData(unserialize(file_get_contents($argv[2])));
$functions = [];
foreach ($data->getCompleteMetrics() as $name => $metrics) {
    $functions[$name] = ['calls' => $metrics['ct']];
    foreach (['wt', 'cpu', 'mu', 'pmu'] as $metric) {
        $functions[$name][$metric] = [
            'inclusive' => (int) round($metrics[$metric]['total']),
            'self' => (int) round($metrics[$metric]['exclusive']),
        ];
    }
}
echo json_encode($functions);
