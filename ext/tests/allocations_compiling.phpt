--TEST--
What opcache allocates while it caches an included file doesn't make that file a main()
--FILE--
<?php
require __DIR__ . '/allocations.inc';
$library = scratch();
// Opcache allocates a copy of each path, so long ones are likely to be sampled.
for ($i = 0; $i < 300; $i++) {
    file_put_contents(sprintf('%s/%0200d.php', $library, $i), "<?php function f$i() { return str_repeat('a', 2000); }");
}
[$output, [$run]] = track("<?php foreach (glob('$library/*') as \$file) require \$file;");
echo $output, implode("\n", array_unique(array_map(fn ($sample) => basename($sample['stack'][0]['file']), $run['samples'])));
--EXPECT--
script.php
