<?php
// Usage: php postgres.php SOCKET_FOLDER. Prints the queries that a trace holds, with their counts.

require __DIR__ . '/../../../ext/tests/check.inc';

$db = pg_connect("host=$argv[1] user=test dbname=postgres");
$other = pg_connect("host=$argv[1] user=test dbname=postgres", PGSQL_CONNECT_FORCE_NEW);
$pdo = new PDO("pgsql:host=$argv[1];dbname=postgres", 'test');
pg_prepare($db, 'early', 'SELECT $1::text AS early');
pg_prepare($other, 'early', 'SELECT $1::text AS other');

xhprof_enable();
for ($i = 0; $i < 500; $i++) {
    pg_query($db, "SELECT 'ends in \\', E'it\\'s $i', \$tag\$ '$i \$tag\$, \$\$secret\$\$ AS \"Name\"");
}
pg_query_params($db, 'SELECT $1::int = ANY(ARRAY[1, 2, 3]) /* a /* nested */ secret */', [1]);
pg_execute($db, 'early', ['secret']);
pg_execute($other, 'early', ['secret']);
$pdo->exec("SELECT \$\$secret\$\$, 1 # 2");
$pdo->prepare('SELECT :name::text AS pdo')->execute(['name' => 'secret']);
show(xhprof_disable(), '/#/');
