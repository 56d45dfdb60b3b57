<?php
// Usage: php mariadb.php SOCKET. Prints the queries that a trace holds, with their counts.

require __DIR__ . '/../../../ext/tests/check.inc';

$db = new mysqli('localhost', 'root', '', '', 0, $argv[1]);
$pdo = new PDO("mysql:unix_socket=$argv[1]", 'root');
$early = $db->prepare('SELECT ? AS early');

xhprof_enable();
for ($i = 0; $i < 500; $i++) {
    $db->query("SELECT 'it\\'s $i', \"secret\" AS `a'b` # secret's");
}
mysqli_query($db, "SELECT 1 IN (-1, 0x1F, _utf8mb4'a'), 5--3, 2 IN (1, 2)");
$early->execute(['secret']);
$early->get_result();
mysqli_stmt_execute(mysqli_prepare($db, "SELECT 'secret' AS procedural"));
(new mysqli_stmt($db, 'SELECT 1 AS constructed'))->execute();
$db->execute_query('SELECT ? AS direct', ['secret']);
$pdo->query("SELECT \"it\\\"s\", 'a''b' AS pdo");
$pdo->prepare('SELECT :name AS pdo')->execute(['name' => 'secret']);
$db->query('SET sql_mode = NO_BACKSLASH_ESCAPES');
$db->real_query("SELECT 'ends in \\', 'secret'");
show(xhprof_disable(), '/#/');
