<?php
// Changes between two closures every few microseconds. Each has a builtin of its own, so a stack
// that joined PHP's frames of one instant to the C frames of another would show.

function hash_md5($text) { return md5($text); }
function hash_sha1($text) { return sha1($text); }

echo "ready\n";
$text = str_repeat('x', 2000);
for ($end = time() + 120; time() < $end;) {
    (function () use ($text) { hash_md5($text); })();
    (function () use ($text) { hash_sha1($text); })();
}
