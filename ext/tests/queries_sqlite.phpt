--TEST--
SQLite3 and PDO calls carry their query redacted, verbatim or not at all, as xhprof.collect_additional_info says
--SKIPIF--
<?php if (!extension_loaded('sqlite3') || !extension_loaded('pdo_sqlite')) die("skip this PHP has no SQLite");
--INI--
xhprof.collect_additional_info=1
--FILE--
<?php
require __DIR__ . '/check.inc';
class Database extends SQLite3 { }
class Sly { function __toString() { echo "converted\n"; return 'SELECT 1'; } }
$lite = new Database(':memory:');
$pdo = new PDO('sqlite::memory:');
$early = $lite->prepare('SELECT :a, @b, 3');
$sly = new Sly();
foreach ([1, 2, 0] as $setting) {
    ini_set('xhprof.collect_additional_info', $setting);
    xhprof_enable();
    for ($i = 0; $i < ($setting === 1 ? 500 : 1); $i++) {
        $lite->querySingle("SELECT $i");
        $pdo->query("SELECT 'secret $i' WHERE 1 IN (" . implode(', ', range(0, $i % 7)) . ')');
        $pdo->prepare('SELECT :name')->execute(['name' => 'secret']);
    }
    $pdo->exec("SELECT '==>'");
    $early->execute();
    $lite->query($sly);
    show(xhprof_disable(), '/query|exec/');
    echo "\n";
}
--EXPECT--
converted
SQLite3::query==>Sly::__toString 1
main()==>PDO::exec#SELECT ? 1
main()==>PDO::query#SELECT ? WHERE ? IN (?) 500
main()==>PDOStatement::execute#SELECT ? 500
main()==>SQLite3::query 1
main()==>SQLite3::querySingle#SELECT ? 500
main()==>SQLite3Stmt::execute#SELECT ?, ?, ? 1

converted
SQLite3::query==>Sly::__toString 1
main()==>PDO::exec#SELECT '== >' 1
main()==>PDO::query#SELECT 'secret 0' WHERE 1 IN (0) 1
main()==>PDOStatement::execute#SELECT :name 1
main()==>SQLite3::query 1
main()==>SQLite3::querySingle#SELECT 0 1
main()==>SQLite3Stmt::execute#SELECT :a, @b, 3 1

converted
SQLite3::query==>Sly::__toString 1
main()==>PDO::exec 1
main()==>PDO::query 1
main()==>PDOStatement::execute 1
main()==>SQLite3::query 1
main()==>SQLite3::querySingle 1
main()==>SQLite3Stmt::execute 1
