<?php
// Uses the framework that its argument names, as Debian packages it. Each does its work in work().

function work(): string
{
    usleep(20000);
    return '';
}

function wordpress(): void
{
    require getenv('WORDPRESS') . '/wp-includes/plugin.php';
    add_action('init', fn () => apply_filters('the_title', 'secret'));
    add_filter('the_title', 'work');
    add_action('save_post', 'work');
    do_action('init');
    do_action_ref_array('save_post', [1]);
}

class OrderPaid
{
}

function symfony(): void
{
    require 'Symfony/Component/EventDispatcher/autoload.php';
    $dispatcher = new Symfony\Component\EventDispatcher\EventDispatcher();
    $dispatcher->addListener('kernel.request', 'work');
    $dispatcher->addListener(OrderPaid::class, 'work');
    $dispatcher->dispatch(new stdClass(), 'kernel.request');
    $dispatcher->dispatch(new OrderPaid());
}

function laravel(): void
{
    require 'Illuminate/Events/autoload.php';
    $dispatcher = new Illuminate\Events\Dispatcher();
    $dispatcher->listen(['user.login', OrderPaid::class], fn () => work());
    $dispatcher->dispatch('user.login', ['secret']);
    $dispatcher->dispatch(new OrderPaid());
}

function twig(): void
{
    require 'Twig/autoload.php';
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
        'base.twig' => '{{ work() }}{% block content %}{% endblock %}',
        'shop/cart.twig' => '{% extends "base.twig" %}{% block content %}{{ work() }}{% endblock %}',
    ]), ['cache' => 'cache']);
    $twig->addFunction(new Twig\TwigFunction('work', 'work'));
    $twig->render('shop/cart.twig');
}

function blade(): void
{
    require 'Illuminate/View/autoload.php';
    mkdir('views/shop', 0700, true);
    mkdir('cache');
    file_put_contents('views/shop/cart.blade.php', '{{ work() }} @include("shop.row")');
    file_put_contents('views/shop/row.blade.php', '@php require "views/plain.php"; @endphp');
    file_put_contents('views/plain.php', '<?php work();');
    $files = new Illuminate\Filesystem\Filesystem();
    $compiler = new Illuminate\View\Compilers\BladeCompiler($files, 'cache');
    $engines = new Illuminate\View\Engines\EngineResolver();
    $engines->register('blade', fn () => new Illuminate\View\Engines\CompilerEngine($compiler, $files));
    $finder = new Illuminate\View\FileViewFinder($files, ['views']);
    (new Illuminate\View\Factory($engines, $finder, new Illuminate\Events\Dispatcher()))
        ->make('shop.cart')->render();
}

// Prints the stacks that lead to work(), with only the frames that have a name of their own.
xhprof_sample_enable();
$argv[1]();
foreach (array_unique(preg_grep('/work==>usleep$/', xhprof_sample_disable())) as $stack) {
    echo implode(' ', preg_grep('/#|\.twig::|^run_init::/', explode('==>', $stack))), "\n";
}
