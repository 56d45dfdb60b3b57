<?php

final class Preloaded
{
    public static function run(): void
    {
        (fn () => getmypid())();
    }
}

Preloaded::run();
