<?php
// The part of values.php that PHP 7 can't parse.

class Account {
    public function __construct(public string $user, #[SensitiveParameter] private string $token) {}
}
function unmarked($copy, $within, $account, $visible) { eval('block();'); }
function keys($label, #[\SensitiveParameter] ...$keys) {
    $one = $keys[1];
    unmarked($GLOBALS['password'], "dsn;password=$GLOBALS[password]", new Account('ann', 'SECRET-promoted'), 'shown');
}
function login($user, #[SensitiveParameter] $password, #[SensitiveParameter] $pin, #[SensitiveParameter] $options) {
    $sentence = "PIN $pin";
    $inner = $options['a']['b'];
    keys('label', 'SECRET-first', 'SECRET-second', ...['named' => 'SECRET-named']);
}
