#!/usr/bin/env bats
# Reads each supported PHP from outside. `make test` covers the machine's own, which is Debian 12's
# 8.2. Debian 13's 8.4 runs in a container.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

@test "the built-in PHP layouts match each version's headers" {
    scripts/php-layout-table | diff src/php/layout_table.inc -
}

@test "xhstack reads the stacks and values of PHP 7.4" {
    XHSTACK_TEST_PHP=7.4 tests/run tests/cli/php_{stacks,values}.bats
}

@test "xhstack reads the stacks and values of PHP 8.0" {
    XHSTACK_TEST_PHP=8.0 tests/run tests/cli/php_{stacks,values}.bats
}

@test "xhstack reads the stacks and values of PHP 8.1" {
    XHSTACK_TEST_PHP=8.1 tests/run tests/cli/php_{stacks,values}.bats
}

@test "xhstack reads the stacks and values of PHP 8.4, and its requests in PHP-FPM and Apache" {
    XHSTACK_TEST_PHP=8.4 tests/run tests/cli/php_{stacks,values,servers}.bats
}

@test "xhstack reads the stacks and values of PHP 8.5" {
    XHSTACK_TEST_PHP=8.5 tests/run tests/cli/php_{stacks,values}.bats
}

@test "xhstack reads SQLite's queries and URLs from the oldest and the newest PHP" {
    XHSTACK_TEST_PHP=7.4 bats -f 'on every version' tests/cli/php_queries.bats
    XHSTACK_TEST_PHP=8.0 bats -f 'SQLite is running|HTTP stream' tests/cli/php_queries.bats
    XHSTACK_TEST_PHP=8.5 bats -f 'SQLite is running|HTTP stream|curl' tests/cli/php_queries.bats
}

@test "xhstack explains the heaps of PHP 7.4, 8.0, 8.1, 8.4 and 8.5" {
    for version in 7.4 8.0 8.1 8.4 8.5; do
        XHSTACK_TEST_PHP=$version bats --filter 'heap (names|finds|charges)' tests/cli/heap.bats
    done
}
