<?php
// Usage: php xhprof-total.php MEDIAWIKI_ROOT FILE
// Prints the wall time of a run, serialized or JSON, as the sum of XhprofData's exclusive times.

require "$argv[1]/vendor/autoload.php";
require "$argv[1]/includes/libs/XhprofData.php";

$text = file_get_contents($argv[2]);
$run = $text[0] === '{' ? json_decode($text, true, flags: JSON_THROW_ON_ERROR) : unserialize($text);
foreach ($run as $key => $metrics) {
    if ($metrics['ct'] < 1 || substr_count($key, '==>') !== ($key === 'main()' ? 0 : 1)) {
        exit("a bad entry: $key\n");
    }
}
$functions = (new XhprofData($run))->getCompleteMetrics();
echo round(array_sum(array_map(fn ($function) => $function['wt']['exclusive'], $functions))), "\n";
