<?php
// One page for the tests of xhprof.auto_*. The query string says what it does.

function work(): void
{
    usleep((int) ($_GET['sleep'] ?? 0));
}

function own_run(string $kind): string
{
    $kind === 'sample' ? xhprof_sample_enable() : xhprof_enable(XHPROF_FLAGS_MEMORY);
    work();
    (new SQLite3(':memory:'))->prepare('SELECT ' . mt_rand())->execute();
    if (isset($_GET['abandon'])) {
        return 'abandoned';
    }
    return implode(' ', array_keys($kind === 'sample' ? xhprof_sample_disable() : xhprof_disable()));
}

work();
if (isset($_GET['own'])) {
    echo own_run($_GET['own']), "\n";
}
if (isset($_GET['redirect'])) {
    ini_set('xhprof.output_dir', $_GET['redirect']);
    chdir($_GET['redirect']);
}
if (isset($_GET['preloaded'])) {
    Preloaded::run();
}
if (isset($_GET['status'])) {
    http_response_code((int) $_GET['status']);
}
if (isset($_GET['user_error'])) {
    set_error_handler(fn () => $_GET['user_error'] === 'handled');
    trigger_error('on purpose', E_USER_ERROR);
}
if (isset($_GET['die'])) {
    for ($hoard = []; true; $hoard[] = str_repeat('x', 1000));
}
echo "served\n";
