<?php
// Queries and URLs, for the extension and the command to hide alike.
// Usage: php hidden.php DIALECT [ADDRESS]
// It writes each case to the file `cases`, and what the extension makes of it to `expected`, each
// on a line in hexadecimal. The extension must be loaded, with xhprof.collect_additional_info=1.

const QUERIES = [
    "SELECT a1, t2.b FROM t2\n\tWHERE c = 'it''s' AND d > -1.5e-3 AND e - 1 < .5 LIMIT -1",
    "SELECT x'C0FFEE', 0x1F, E'a\\'b', 'ends in \\', 'secret'",
    "/* a /* b */ c */ SELECT 1 -- secret's\n + 2 # d\n, 3--4",
    'SELECT "name" FROM "t" WHERE "t"."a" = "u"."a" AND b = "secret" AND c IN ("x", "y")',
    'INSERT INTO t (a, b) VALUES (1, NULL), (2, TRUE),(3, "secret"), (now(), 4)',
    'SELECT f(1, 2) WHERE (a, b) IN ((1, 2), (3, 4)) AND c NOT IN (?1, :b, $c, @d) AND d IS NOT NULL',
    'SELECT $tag$it\'s$tag$, $$secret$$, $1::int = ANY(ARRAY[1, 2])',
    "SELECT [it's], `a'b` FROM t WHERE a = 'secret'",
    'SELECT 1 WHERE "a" BETWEEN "x" AND "secret" AND "b"',
    "SELECT 'never closed secret",
    "SELECT 'wrong\\' escape', 'secret'",
];
const SQL_PIECES = ["'", "'", '"', '`', '\\', '(', '(', ')', ')', ',', ' IN ', ' values ', '(1)', '1', '-', '+', '.',
    '/*', '*/', '--', '#', "\n", ' ', '$', ':', '?', '@', 'e', 'x', 'é', '[', ']', '=', ' NULL ', ' is ',
    ' BETWEEN ', ' AND ', ' ARRAY', '"a"', "'b'"];
const URLS = ['user:secret@host/a?b=secret&secret&c=&dG9rZW4=#secret', 'user:se/c?r#et@host:80/a@b?c==', '[::1]:80/?&&a'];
const URL_PIECES = ['a', '1', ':', '/', '//', '@', '?', '&', '=', '==', '#', '[', ']'];

// A URL is opened by a wrapper that refuses it, so nothing is ever fetched.
class Refuser {
    public $context;
    public function stream_open() { return false; }
}
stream_wrapper_unregister('http');
stream_wrapper_register('http', Refuser::class);

[, $dialect, $address] = $argv + [2 => ''];
$database = match ($dialect) {
    'sqlite' => new PDO('sqlite::memory:'),
    'mysql' => new PDO("mysql:unix_socket=$address", 'root'),
    'postgres' => new PDO("pgsql:host=$address;user=test;dbname=postgres"),
    'url' => null,
};
$database?->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);

[$cases, $pieces] = $database ? [QUERIES, SQL_PIECES] : [URLS, URL_PIECES];
mt_srand(1);
for ($i = 0; $i < 2000; $i++) {
    $cases[] = 'q ' . implode(array_map(fn () => $pieces[array_rand($pieces)], range(0, $i % 40)));
}
[$given, $expected] = [fopen('cases', 'w'), fopen('expected', 'w')];
foreach ($cases as $case) {
    $case = $database ? $case : "http://$case";
    xhprof_enable();
    $database ? $database->exec($case) : @file_get_contents($case);
    $name = current(preg_grep('/^main\(\)==>[^#]*#/', array_keys(xhprof_disable())));
    fwrite($given, bin2hex($case) . "\n");
    fwrite($expected, bin2hex(str_replace('== >', '==>', explode('#', $name, 2)[1])) . "\n");
}
