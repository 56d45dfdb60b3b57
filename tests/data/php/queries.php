<?php
// Each scenario waits for a query or a URL. Usage: php queries.php SCENARIO [ADDRESS]

const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 'secret'";
const SLEEP_MYSQL = 'SELECT SLEEP(600), "secret" # secret';
const SLEEP_POSTGRES = 'SELECT pg_sleep(600), $$secret$$ AS "Name"';

function with_password(#[SensitiveParameter] string $password) {
    (new SQLite3(':memory:'))->exec(ENDLESS);
}

function fetch_all(string ...$urls) {
    $multi = curl_multi_init();
    foreach ($urls as $url) {
        curl_multi_add_handle($multi, curl_init($url));
    }
    while (curl_multi_exec($multi, $running) === CURLM_OK) {
        curl_multi_select($multi, 600);
    }
}

$address = $argv[2] ?? '';
$url = fn (string $path) => "http://ann:secret@$address$path?token=secret&page=2";
$mysql = fn () => new PDO("mysql:unix_socket=$address", 'root', 'secret');
$postgres = fn () => pg_connect("host=$address user=test dbname=postgres");
match ($argv[1]) {
    'sqlite' => (new SQLite3(':memory:'))->query(ENDLESS),
    'sqlite_prepared' => (new SQLite3(':memory:'))->prepare(ENDLESS)->execute(),
    'sqlite_fetch' => array_map(fn ($rows) => [$rows->fetchArray(), $rows->fetchArray()],
        [(new SQLite3(':memory:'))->query(ENDLESS . ' OR i = 1')]),
    'sqlite_secret' => with_password('secret'),
    'pdo_sqlite' => (new PDO('sqlite::memory:'))->exec(ENDLESS),
    'pdo_sqlite_prepared' => (new PDO('sqlite::memory:'))->prepare(ENDLESS)->execute(),
    'pdo_mysql' => $mysql()->query(SLEEP_MYSQL),
    'pdo_mysql_prepared' => $mysql()->prepare('SELECT SLEEP(:time), "secret"')->execute(['time' => 600]),
    'pdo_connect' => new PDO('mysql:host=' . strtr($address, [':' => ';port=']), 'root', 'secret'),
    'mysqli' => (new mysqli('localhost', 'root', socket: $address))->query(SLEEP_MYSQL),
    'mysqli_procedural' => mysqli_query(mysqli_connect('localhost', 'root', socket: $address), SLEEP_MYSQL),
    'mysqli_prepared' => ($link = new mysqli('localhost', 'root', socket: $address))->prepare(SLEEP_MYSQL)->execute(),
    'pgsql' => pg_query($postgres(), SLEEP_POSTGRES),
    'pgsql_params' => pg_query_params($postgres(), 'SELECT pg_sleep($1)', [600]),
    'pgsql_prepared' => pg_prepare($link = $postgres(), 'nap', SLEEP_POSTGRES) && pg_execute($link, 'nap', []),
    'pdo_pgsql' => (new PDO("pgsql:host=$address;user=test;dbname=postgres"))->prepare(SLEEP_POSTGRES)->execute(),
    'stream' => file_get_contents($url('/slow')),
    'stream_body' => stream_get_contents(fopen($url('/body'), 'r')),
    'curl' => curl_setopt($curl = curl_init($url('/slow')), CURLOPT_REFERER, $url('/slow') . '&from') && curl_exec($curl),
    'curl_redirected' => curl_setopt($curl = curl_init($url('/moved')), CURLOPT_FOLLOWLOCATION, true) && curl_exec($curl),
    'curl_multi' => fetch_all($url('/a'), $url('/b'), $url('/a')),
};
