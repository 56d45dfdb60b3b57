<?php
// Usage: php damage.php CORE SEED
// Overwrites words in the part of a core file that holds PHP's heap, with its own other words and noise.
mt_srand((int) $argv[2]);
$core = fopen($argv[1], 'r+');
$header = unpack('x32/Pstart/x16/vcount', fread($core, 64));
for ($i = 0; $i < $header['count']; $i++) {
    fseek($core, $header['start'] + 56 * $i);
    $segment = unpack('Vtype/x4/Poffset/Paddress/x8/Psize', fread($core, 56));
    for ($skip = -$segment['address'] & 0x1fffff; $segment['type'] == 1 && $skip + (2 << 20) <= $segment['size']; $skip += 2 << 20) {
        fseek($core, $segment['offset'] + $skip);
        $words = array_values(unpack('P*', fread($core, 2 << 20)));
        if ($words[0] != $segment['address'] + $skip + 64) continue;
        $used = array_keys(array_filter($words));
        for ($left = 30 << $argv[2]; $left--;) {
            $at = $used[mt_rand(0, count($used) - 1)];
            // Without the heap's own struct there would be nothing to walk.
            if ($at >= 80) $words[$at] = mt_rand(0, 3) ? $words[$used[mt_rand(0, count($used) - 1)]] : mt_rand() << mt_rand(0, 33);
        }
        fseek($core, $segment['offset'] + $skip);
        fwrite($core, pack('P*', ...$words));
        exit(0);
    }
}
exit(1);
