--TEST--
A server's traces follow its code as opcache drops and restarts, and its memory stays bounded
--FILE--
<?php
require __DIR__ . '/check.inc';
$folder = scratch();
file_put_contents("$folder/index.php", '<?php
    require "' . __DIR__ . '/check.inc";
    xhprof_enable();
    require __DIR__ . "/code.php";
    $profile = xhprof_disable();
    // PHP holds on to this key until after the extension has ended its request.
    stream_filter_register(array_key_first($profile), "php_user_filter");
    if (isset($_GET["flood"])) {
        for ($i = 0; $i < 3; $i++) {
            $name = "f" . bin2hex(random_bytes(100000));
            eval("function $name() { getmypid(); }");
            xhprof_enable();
            $name();
            xhprof_disable();
        }
    }
    echo json_encode([array_values(preg_grep("/==>getmypid/", array_keys($profile))), resident()]);
    if (function_exists("opcache_reset")) {
        isset($_GET["reset"]) ? opcache_reset() : opcache_invalidate(__DIR__ . "/code.php", true);
    }');
$server = proc_open([...php_command([]), '-q', '-S', '127.0.0.1:0', '-t', $folder], [2 => ['pipe', 'w']], $pipes);
while (($line = fgets($pipes[2])) && !preg_match('/http:[^)]*/', $line, $url));

// Returns the server's memory.
$request = function (string $name, string $query) use ($folder, $url): int {
    file_put_contents("$folder/code.php", "<?php function $name() { getmypid(); } $name();");
    [$edges, $resident] = json_decode(file_get_contents("$url[0]/?$query"));
    same("edges with $query", ["$name==>getmypid"], $edges);
    return $resident;
};
// The two names have the same length and the same hash.
foreach (['reset', 'invalidate', 'flood'] as $query) {
    foreach (['Ez', 'Ez', 'Ez', 'FY', 'FY', 'Ez'] as $name) {
        $before = $request($name, $query);
    }
}
// These have 24 MB of names and twice that of keys.
for ($i = 0; $i < 40; $i++) {
    $after = $request('Ez', 'flood');
}
if (getenv('USE_ZEND_ALLOC') !== '0') {
    between('growth in MB', -16, 16, ($after - $before) >> 20);
}
proc_terminate($server);
proc_close($server);
echo "done\n";
--EXPECT--
done
