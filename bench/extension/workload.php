<?php
// Usage: php workload.php calls|parser|twig off|wall|full|sample [TIMES]
//
// Prints the CPU seconds that a workload takes under a profiler, building the result included;
// then the seconds that the profile gives as main()'s cpu; then the peak resident size in KiB.

declare(strict_types=1);

require __DIR__ . '/profilers.php';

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
        fibonacci(28);
        $counter = new Counter();
        for ($i = 0; $i < 500000; $i++) {
            $counter->add($i);
        }
    };
}

/** PHP-Parser parses and prints its own source. */
function parser(): Closure
{
    require '/usr/share/php/PhpParser/autoload.php';
    $files = glob('/usr/share/php/PhpParser/{,*/}*.php', GLOB_BRACE);
    $sources = array_map('file_get_contents', $files);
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
        for ($i = 0; $i < 150; $i++) {
            $twig->render('page', ['rows' => $rows]);
        }
    };
}

error_reporting(E_ALL & ~E_DEPRECATED);
[, $workload, $mode, $times] = $argv + [3 => 1];
$run = match ($workload) {
    'calls' => calls(),
    'parser' => parser(),
    'twig' => twig(),
};

$before = cpu_seconds();
$stop = start_profiler($mode);
for ($i = 0; $i < $times; $i++) {
    $run();
}
$profile = $stop();
$seconds = cpu_seconds() - $before;

$reported = $mode === 'full' ? $profile['main()']['cpu'] / 1e6 : 0;
preg_match('/VmHWM:\s*(\d+)/', file_get_contents('/proc/self/status'), $peak);
printf("%.6f %.6f %d\n", $seconds, $reported, $peak[1]);
