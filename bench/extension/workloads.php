<?php
// Each workload takes about 10 ms. The shorter two runs are, the less the machine's speed can change
// between them.

declare(strict_types=1);

final class Counter
{
    private int $total = 0;

    public function add(int $n): void
    {
        $this->total += abs($n);
    }
}

function fibonacci(int $n): int
{
    return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2);
}

/** Nothing but calls: the worst case for a tracer. */
function calls(): Closure
{
    return function (): void {
        fibonacci(24);
        $counter = new Counter();
        for ($i = 0; $i < 75000; $i++) {
            $counter->add($i);
        }
    };
}

/** PHP-Parser parses and prints some of its own source. */
function parser(): Closure
{
    require '/usr/share/php/PhpParser/autoload.php';
    $files = glob('/usr/share/php/PhpParser/{,*/}*.php', GLOB_BRACE);
    $sources = array_map('file_get_contents', array_column(array_chunk($files, 20), 0));
    $factory = new PhpParser\ParserFactory();
    $parser = method_exists($factory, 'create')
        ? $factory->create(PhpParser\ParserFactory::PREFER_PHP7)
        : $factory->createForHostVersion();

    return function () use ($sources, $parser): void {
        $traverser = new PhpParser\NodeTraverser();
        $traverser->addVisitor(new PhpParser\NodeVisitor\NameResolver());
        foreach ($sources as $source) {
            $tree = $traverser->traverse($parser->parse($source));
            (new PhpParser\PrettyPrinter\Standard())->prettyPrintFile($tree);
        }
    };
}

/** Twig renders a table. */
function twig(): Closure
{
    require '/usr/share/php/Twig/autoload.php';
    $page = '{% for row in rows %}<tr><td>{{ row.name|title }}</td>'
        . '<td>{{ row.price|number_format(2) }}</td><td>{{ row.tags|join(", ") }}</td></tr>{% endfor %}';
    $rows = array_map(
        fn (int $i): array => ['name' => "item <$i>", 'price' => $i * 1.5, 'tags' => ['a', 'b']],
        range(1, 500),
    );

    return function () use ($page, $rows): void {
        $twig = new Twig\Environment(new Twig\Loader\ArrayLoader(['page' => $page]));
        for ($i = 0; $i < 10; $i++) {
            $twig->render('page', ['rows' => $rows]);
        }
    };
}

/** @return Closure(): void runs the workload once */
function prepare_workload(string $name): Closure
{
    error_reporting(E_ALL & ~E_DEPRECATED);

    return match ($name) {
        'calls' => calls(),
        'parser' => parser(),
        'twig' => twig(),
    };
}
