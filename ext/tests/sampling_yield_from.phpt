--TEST--
Samples show the generators that wait in yield from
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php
require __DIR__ . '/check.inc';
require __DIR__ . '/generators.inc';
--EXPECT--
main()==>consume==>top==>middle==>leaf==>usleep
main()==>other==>leaf==>usleep
main()==>top==>middle==>leaf==>usleep
