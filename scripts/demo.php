<?php
// The demo's PHP program: PHP-Parser reads its own source, and prints it again.

declare(strict_types=1);

require 'PhpParser/autoload.php';

use PhpParser\Parser;
use PhpParser\ParserFactory;
use PhpParser\PrettyPrinter\Standard;

function newParser(): Parser
{
    $factory = new ParserFactory();

    // PHP-Parser 5 dropped create().
    return method_exists($factory, 'create')
        ? $factory->create(ParserFactory::PREFER_PHP7)
        : $factory->createForHostVersion();
}

function reprint(Parser $parser, string $path): string
{
    return (new Standard())->prettyPrintFile($parser->parse(file_get_contents($path)));
}

$folder = dirname((new ReflectionClass(ParserFactory::class))->getFileName());
$paths = [...glob("$folder/*.php"), ...glob("$folder/*/*.php")];
$parser = newParser();
$bytes = 0;
foreach ($paths as $path) {
    $bytes += strlen(reprint($parser, $path));
}
printf("Reprinted %d files, %d kB.\n", count($paths), $bytes / 1000);
