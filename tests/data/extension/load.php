<?php
// Usage: php load.php SOCKET SCRIPT COUNT QUERY...
// Makes COUNT FastCGI requests with the query strings in turn, and fails unless each is served.

function record(int $type, string $body): string
{
    return pack('CCnnCx', 1, $type, 1, strlen($body), 0) . $body;
}

[, $socket, $script, $count] = $argv;
$queries = array_slice($argv, 4);
for ($i = 0; $i < $count; $i++) {
    $variables = ['REQUEST_METHOD' => 'GET', 'SCRIPT_FILENAME' => $script, 'QUERY_STRING' => $queries[$i % count($queries)]];
    $pairs = '';
    foreach ($variables as $name => $value) {
        $pairs .= pack('CN', strlen($name), strlen($value) | 1 << 31) . $name . $value;
    }
    $server = stream_socket_client("unix://$socket");
    fwrite($server, record(1, pack('nx6', 1)) . record(4, $pairs) . record(4, '') . record(5, ''));
    if (!str_contains($answer = stream_get_contents($server), "served\n")) {
        fwrite(STDERR, "request $i: $answer\n");
        exit(1);
    }
}
