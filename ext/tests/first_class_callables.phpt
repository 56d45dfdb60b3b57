--TEST--
A first-class callable counts as the function that it stands for
--SKIPIF--
<?php if (PHP_VERSION_ID < 80100) die("skip first-class callables came with PHP 8.1");
--FILE--
<?php
require __DIR__ . '/check.inc';
function down($n) { $n && down(...)($n - 1); }
enum Suit { case Hearts; function label() { return strrev(...)($this->name); } }
$early = down(...);
$early(0);
Suit::Hearts->label();
xhprof_enable();
down(1);
$early(0);
Suit::Hearts->label(...)();
show(xhprof_disable());
--EXPECT--
Suit::label==>strrev 1
down==>down@1 1
main()==>Suit::label 1
main()==>down 2
