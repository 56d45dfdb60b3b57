<?php
// Added to MediaWiki's settings: plants a leak, and waits in mid-request, when the page is about to be sent.
declare(strict_types=1);

final class Planted
{
    /** @var list<string> */
    public static array $lines = [];
}

for ($i = 0; $i < 3000; $i++) {
    Planted::$lines[] = str_repeat('x', 2000) . $i;
}
$wgHooks['AfterFinalPageOutput'][] = static function (): void {
    touch(getenv('READY_FILE'));
    sleep(1000);
};
