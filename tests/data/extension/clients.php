<?php
// Usage: clients.php CLIENT ADDRESS. Prints the names in a trace of that client that have a `#`.

function streams(string $url): void
{
    file_get_contents(str_replace('//', '//ann:secret@', $url) . '/a?token=secret');
    fclose(fopen("$url/b", 'r'));
    file_get_contents(__FILE__);
    file_get_contents('data://text/plain,secret');
}

function multi(string $url): void
{
    $multi = curl_multi_init();
    foreach (['a?id=1', 'a?id=2', 'b', 'c', 'd', 'e'] as $path) {
        curl_multi_add_handle($multi, curl_init("$url/$path"));
    }
    curl_multi_select($multi, 0);
}

function guzzle(string $url): void
{
    require 'GuzzleHttp/autoload.php';
    $client = new GuzzleHttp\Client();
    $client->get("$url/now?token=secret");
    GuzzleHttp\Promise\Utils::unwrap([$client->getAsync("$url/a"), $client->getAsync("$url/b")]);
    $client->get("$url/stream", ['stream' => true]);
}

function symfony(string $url): void
{
    require 'Symfony/Component/HttpClient/autoload.php';
    (new Symfony\Component\HttpClient\CurlHttpClient())->request('GET', "$url/a?token=secret")->getContent();
    (new Symfony\Component\HttpClient\NativeHttpClient())->request('GET', "$url/b")->getContent();
}

function redis(string $socket): void
{
    $redis = new Redis();
    $redis->connect($socket);
    $redis->setOption(Redis::OPT_PREFIX, '');
    $redis->set('user:1', 'secret');
    $redis->set('user:2', 'secret');
    $redis->get('ann@example.org');
    $redis->mset(['a' => 'secret']);
    $redis->echo('secret:1');
    $redis->rawCommand('set', 'a', 'secret');
    $redis->multi()->hSet('cart:7', 'field', 'secret')->exec();
}

xhprof_enable();
$argv[1]($argv[2]);
$names = preg_filter('/.*==>(.*#.*)/', '$1', array_keys(xhprof_disable()));
sort($names);
echo str_replace($argv[2], 'URL', implode("\n", array_unique($names))), "\n";
