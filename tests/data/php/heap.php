<?php
// Usage: php heap.php SCENARIO [COUNT] [busy|fitful|grow]
// Fills the heap, says "ready", and sleeps, spins, or does both in turn. Once the file "grow" exists, it fills it again.
class Logger { public static $lines = []; }
class Order { public $next; public $note; public int $id; function __construct(int $id) { $this->id = $id; $this->note = secret($id, 100); } }
class Dispatcher { private $listeners = []; function listen($listener) { $this->listeners[] = $listener; } }
class Repository { protected $cache = []; function find($id) { $this->cache["order$id"] = new Order($id); } }
class Container { public $services = []; }

function secret($id, $size = 2000) { return str_pad("hunter$id", $size, 'x'); }
function orders($count) { for ($all = []; $count--;) $all[] = new Order($count); return $all; }
function remember($count) { static $memo; $memo = orders($count); }
function produce($count) { $rows = orders($count); yield 1; }
function suspend($count) { $rows = orders($count); Fiber::suspend(); }
function holding($count) { $rows = orders($count); return function () use ($rows) {}; }
function fill($into, $add, $count) { foreach (orders($count) as $i => $order) $add($into, $order, $i); return $into; }

function wait($again = null) {
    echo "ready " . memory_get_usage() . "\n";
    while (($GLOBALS['argv'][3] ?? '') === 'busy');
    while (($GLOBALS['argv'][3] ?? '') === 'fitful') { for ($end = hrtime(true) + 2e8; hrtime(true) < $end;); usleep(200000); }
    while ($again && !file_exists('grow')) usleep(10000);
    if ($again) { $again(); echo "grown\n"; }
    sleep(1000);
}

function plant($scenario, $count) {
    global $container, $held, $twin;
    switch ($scenario) {
        case 'static': while ($count--) Logger::$lines[] = secret($count); break;
        case 'closures':
            foreach (orders($count) as $order) $container->services['bus']->listen(function () use ($order) {});
            break;
        case 'cache': while ($count--) $container->services['orders']->find($count); break;
        case 'cycles':
            gc_disable();
            while ($count--) { $order = new Order($count); $order->next = new Order(0); $order->next->next = $order; }
            break;
        case 'list': while ($count--) { $order = new Order($count); $order->next = $held; $held = $order; } break;
        case 'shared': $held = orders($count); $twin = array_reverse($held); break;
        case 'key': $held = ["\e[2J_" . str_repeat('k', 500) => orders($count)]; break;
        case 'tokens':
            $keys = ['42u176skhj3bul9h3oc7chko5mhunter', 'sess_hunter', 'https://a.test/hunter', 'hunter@a.test',
                "SELECT 'hunter'", str_repeat('k/', 20) . 'hunter0123456789abcdef', 'orders'];
            foreach ($keys as $key) $held[$key] = orders($count);
            break;
        case 'huge': $held = str_repeat('x', $count * 2000); break;
        case 'memo': remember($count); break;
        case 'constant': define('TABLE', array_map('secret', range(1, $count))); break;
        case 'local': $rows = orders($count); wait();
        case 'temporary': foreach (orders($count) as $order) wait();
        case 'pending': max(orders($count), wait());
        case 'generator': $held = produce($count); $held->current(); break;
        case 'fiber': $held = new Fiber('suspend'); $held->start($count); break;
        case 'error': set_error_handler(holding($count)); break;
        case 'exception': set_exception_handler(holding($count)); break;
        case 'shutdown': register_shutdown_function(holding($count)); break;
        case 'autoload': spl_autoload_register(holding($count)); break;
        case 'output': $rows = orders($count); ob_start(function ($text) use ($rows) { return $text; }, 1); break;
        case 'ArrayObject': $held = new ArrayObject(orders($count)); break;
        case 'SplFixedArray': $held = SplFixedArray::fromArray(orders($count)); break;
        case 'SplQueue': $held = fill(new SplQueue, fn ($queue, $order) => $queue->push($order), $count); break;
        case 'SplMinHeap': $held = fill(new SplMinHeap, fn ($heap, $order) => $heap->insert($order), $count); break;
        case 'SplObjectStorage': $held = fill(new SplObjectStorage, fn ($set, $order) => $set[$order] = 1, $count); break;
        case 'WeakMap': $held = new WeakMap; $held->offsetSet($container, orders($count)); break;
    }
}

$container = new Container;
$container->services = ['bus' => new Dispatcher, 'orders' => new Repository];
plant($argv[1], (int) ($argv[2] ?? 3000));
wait(($argv[3] ?? '') === 'grow' ? fn () => plant('cache', 1000) : null);
