--TEST--
Past a thousand distinct queries in a trace, the rest share the name "#(other)"
--SKIPIF--
<?php if (!extension_loaded('sqlite3')) die("skip this PHP has no SQLite");
--INI--
xhprof.collect_additional_info=2
--FILE--
<?php
require __DIR__ . '/check.inc';
$lite = new SQLite3(':memory:');
xhprof_enable(0, ['ignored_functions' => 'SQLite3::query']);
for ($i = 0; $i < 1500; $i++) {
    $lite->exec("SELECT $i");
    $lite->query("SELECT $i");
}
$lite->exec('SELECT 0');
$profile = xhprof_disable();
echo count($profile), "\n";
show($profile, '/other|SELECT 0|query/');
--EXPECT--
1003
main()==>SQLite3::exec#(other) 500
main()==>SQLite3::exec#SELECT 0 2
