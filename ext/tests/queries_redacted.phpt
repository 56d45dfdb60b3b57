--TEST--
With xhprof.collect_additional_info=1, no value in a query reaches the profile, whatever its form
--SKIPIF--
<?php if (!extension_loaded('sqlite3')) die("skip this PHP has no SQLite");
--INI--
xhprof.collect_additional_info=1
--FILE--
<?php
require __DIR__ . '/check.inc';
$lite = new SQLite3(':memory:');
function name_of(string $sql): string {
    xhprof_enable();
    @$GLOBALS['lite']->exec($sql);
    return substr(current(preg_grep('/#/', array_keys(xhprof_disable()))), strlen('main()==>SQLite3::exec#'));
}
foreach ([
    "SELECT a1, t2.b FROM t2\n\tWHERE c = 'it''s' AND d > -1.5e-3 AND e - 1 < .5 LIMIT -1",
    "SELECT x'C0FFEE', 0x1F, 'ends in \\', 'secret'",
    "/* secret */ SELECT 1 -- secret's\n + 2",
    'SELECT "name" FROM "t" WHERE "t"."a" = "u"."a" AND b = "secret" AND c IN ("x", "y")',
    "INSERT INTO t (a, b) VALUES (1, NULL), (2, TRUE),(3, \"secret\")",
    'SELECT f(1, 2) WHERE (a, b) IN ((1, 2), (3, 4)) AND c NOT IN (?1, :b, $c) AND d IS NOT NULL',
    'SELECT 1 WHERE a IN (SELECT b FROM t WHERE c IN (1, 2))',
    "SELECT [it's] FROM t WHERE a = 'secret' AND b = 'secret'",
    'SELECT 1 WHERE "a" BETWEEN "x" AND "secret" AND "b"',
    "SELECT 'never closed secret",
    "SELECT 'wrong\\' escape', 'secret'",
    "SELECT \0 ))",
] as $sql) {
    echo name_of($sql), "\n";
}
echo substr(name_of('SELECT ' . str_repeat('é', 5000)), 4091), "\n";

mt_srand(1);
$pieces = ["'", '"', '`', '\\', '(', ')', ',', ' IN ', ' VALUES ', '1', '-', '/*', '*/', '$', ':', '?', 'e', '[', ']'];
for ($i = 0; $i < 1000; $i++) {
    $sql = implode(array_map(fn () => $pieces[array_rand($pieces)], range(0, $i % 60)));
    between('length of a redacted query', 0, 2 * strlen($sql), strlen(name_of($sql)));
}
--EXPECT--
SELECT a1, t2.b FROM t2 WHERE c = ? AND d > ? AND e - ? < ? LIMIT ?
SELECT ?, ?, ?, ?
SELECT ? + ?
SELECT "name" FROM "t" WHERE "t"."a" = "u"."a" AND b = ? AND c IN (?)
INSERT INTO t (a, b) VALUES (?, ?)
SELECT f(?, ?) WHERE (a, b) IN (?) AND c NOT IN (?) AND d IS NOT NULL
SELECT ? WHERE a IN (SELECT b FROM t WHERE c IN (?))
SELECT [it's] FROM t WHERE a = ? AND b = ?
SELECT ? WHERE "a" BETWEEN ? AND ? AND "b"
SELECT ?
SELECT ?
SELECT ))
éé...
