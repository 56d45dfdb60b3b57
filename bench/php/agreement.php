<?php
// Usage: php agreement.php OURS.folded EXCIMER.folded
//
// Prints three numbers:
// - how many of Excimer's top 10 functions by self time are among our top 20;
// - the largest difference in self share among those 10, in percentage points;
// - the largest difference in inclusive share among Excimer's top 50.
//
// Excimer doesn't see builtins, and has its own names for closures and included files. So the time
// of those three kinds is credited to their callers before comparing.
declare(strict_types=1);

function is_comparable(string $name): bool
{
    if (!preg_match('/^[\w\\\\]+(::\w+)?$/', $name) || $name === 'eval') {
        return false;
    }
    $class = strstr($name, '::', true);
    return $class ? !class_exists($class, false) : !function_exists($name);
}

/** @return array{array<string, float>, array<string, float>} self and inclusive, largest first */
function read_shares(string $path): array
{
    $self = $inclusive = [];
    foreach (file($path, FILE_IGNORE_NEW_LINES) as $line) {
        $space = strrpos($line, ' ');
        $chain = array_filter(explode(';', substr($line, 0, $space)), 'is_comparable');
        $count = (int) substr($line, $space);
        if (!in_array('wfIndexMain', $chain, true)) {
            continue; // Excimer ends before the destructors run.
        }
        foreach (array_unique($chain) as $name) {
            $inclusive[$name] = ($inclusive[$name] ?? 0) + $count;
        }
        $self[end($chain)] = ($self[end($chain)] ?? 0) + $count;
    }
    arsort($self);
    arsort($inclusive);
    $total = array_sum($self);
    $percent = static fn (int $count): float => 100 * $count / $total;
    return [array_map($percent, $self), array_map($percent, $inclusive)];
}

/**
 * @param array<string, float> $theirs
 * @param array<string, float> $ours
 */
function widest_gap(array $theirs, array $ours, int $top): float
{
    $gap = 0;
    foreach (array_slice($theirs, 0, $top) as $name => $share) {
        $gap = max($gap, abs($share - ($ours[$name] ?? 0)));
    }
    return $gap;
}

[$our_self, $our_inclusive] = read_shares($argv[1]);
[$self, $inclusive] = read_shares($argv[2]);
$shared = array_intersect_key(array_slice($self, 0, 10), array_slice($our_self, 0, 20));
printf("%d %.2f %.2f\n", count($shared), widest_gap($self, $our_self, 10), widest_gap($inclusive, $our_inclusive, 50));
