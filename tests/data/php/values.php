<?php
// Each scenario blocks with known values in its frames. Usage: php values.php SCENARIO

function block() {
    echo "ready\n";
    sleep(600);
}

class Job {
    public $id = 7;
    protected $queue = 'mail';
    private $next;
    public int $unset;

    public function __construct() { $this->next = new stdClass; $this->next->deeper = 1; }
    public function run($attempt) { $step = 'send'; block(); }
}

function import($file, $batch, $ratio, $dry, $none, $rows, $job, $stream, $default = 'unpassed') {
    $line = 12;
    $gone = 1;
    unset($gone);
    $job->run(2);
    $later = 3;
}

function kinds() {
    import('big.csv', 500, 0.1, false, null, [1, 2, 'k' => 3], new Job, STDIN);
}

function plain($first) { gather(1, 2, 3, ...(PHP_MAJOR_VERSION >= 8 ? ['colour' => 'red'] : [])); }
function gather($first, ...$rest) { $count = 1; by_reference($count); }
function by_reference(&$count) { $count++; block(); }
function extra() { plain('a', 'b', 'c'); }

function produce($limit) {
    $made = 4;
    block();
    yield;
}
function delegate($label) { yield from produce(9, 'more'); }
function generators() {
    $bound = 'captured';
    (function ($own) use ($bound) { delegate('outer')->current(); })(5);
}

function odd($text, $long, $infinite, $callback, $builtin, $anonymous, $cycle) { block(); }
function oddities() {
    $cycle = (object) range(1, 20);
    $cycle->{0} = $cycle;
    odd("\e[2J\"\n\xff", 'a' . str_repeat('é', 500000), -INF, fn () => 1, Closure::fromCallable('strlen'),
        new class { public $a = 1; }, $cycle);
}

function pick($suit) { block(); }
function enums() {
    eval('enum Suit: string { case Hearts = "H"; }');
    pick(Suit::Hearts);
}

function including($shared) {
    $own = 1;
    eval('$shared = "changed"; $added = 2; block();');
}
function includes() { including(str_repeat('before', 2)); }

function recurse($depth, ...$many) { $depth ? recurse($depth - 1, ...$many) : block(); }
function huge() { recurse(300, ...range(1, 2000)); }

function secrets() {
    require __DIR__ . '/lib/secrets.php';
    $pin = 987654321;
    $GLOBALS['password'] = $password = 'SECRET-' . getmypid();
    call_user_func_array('login', ['ann', $password, $pin, ['a' => ['b' => 'SECRET-inner']]]);
}

function hashing() {
    echo "ready\n";
    password_hash('SECRET-hashed', PASSWORD_BCRYPT, ['cost' => 31]);
}

function spin($text) {
    echo "ready\n";
    for ($i = 0; ; $i++) {
        $same = $i;
    }
}
function spinning() { spin('busy'); }

function counting($label) {
    echo "ready\n";
    for ($i = 0; ; $i++) {
        time_nanosleep(($i >> 8) * 600, 0);
    }
}
function hot() { counting('text'); }

function memory() {
    $kept = str_repeat('x', 5 << 20);
    strlen(str_repeat('y', 9 << 20) . $kept);
    $report = fopen('memory', 'w');
    fprintf($report, '%d %d', memory_get_usage(), memory_get_peak_usage());
    block();
}

function growing() {
    echo "ready\n";
    for ($kept = []; ; usleep(2000)) {
        $kept = count($kept) < 20 ? [...$kept, str_repeat('x', 1 << 20)] : [];
    }
}

function session() {
    ini_set('session.use_strict_mode', '0');
    session_save_path(getcwd());
    session_id('0123secretid');
    $file = getcwd() . '/sess_' . session_id();
    session_start();
    block();
}

$top = 'level';
$argv[1]();
