<?php
// An HTTP server on loopback that never finishes an answer, but for a redirect. It prints its address.

$server = stream_socket_server('tcp://127.0.0.1:0');
echo 'ready ', stream_socket_get_name($server, false), "\n";
while ($clients[] = $client = stream_socket_accept($server, 600)) {
    $request = fread($client, 65536);
    if (str_starts_with($request, 'GET /moved')) {
        fwrite($client, "HTTP/1.0 302 Found\r\nLocation: /new?to=secret\r\nContent-Length: 0\r\n\r\n");
    } elseif (str_starts_with($request, 'GET /body')) {
        fwrite($client, "HTTP/1.0 200 OK\r\n\r\nthe start");
    }
}
