#!/usr/bin/env bats
# Names that mean something, on real frameworks and clients.

load lib/common
load lib/php

# These need the extensions that the machine's php.ini loads.
with_extension() {
  env -u http_proxy -u HTTP_PROXY -u all_proxy -u ALL_PROXY php -d "extension=$BUILD/xhprof.so" \
    -d error_reporting='E_ALL & ~E_DEPRECATED' "$@"
}

stacks_in() {
  with_extension -d xhprof.name_by_argument=frameworks -d xhprof.sampling_interval=1000 "${@:2}" \
    "$DATA/extension/frameworks.php" "$1"
}

# details_of CLIENT ADDRESS [SETTING]
details_of() {
  with_extension -d "xhprof.collect_additional_info=${3:-1}" "$DATA/extension/clients.php" "$1" "$2"
}

start_site() {
  echo hello >index.php
  URL=http://127.0.0.1:$(free_port)
  start php -n -S "${URL#http://}" index.php
  eventually grep -q started "$LOG"
}

@test "WordPress's actions and filters are named by their hooks" {
  site=$("$ROOT/scripts/wordpress")
  assert_equal "$(WORDPRESS=$site stacks_in wordpress)" 'do_action#init apply_filters#the_title
do_action_ref_array#save_post'
}

@test "events and templates have their names also when sampling without an observer" {
  for framework in symfony laravel twig blade; do
    observed=$(stacks_in "$framework")
    rm -rf views cache
    assert_matches "$observed" '#|twig'
    assert_equal "$(stacks_in "$framework" -d xhprof.tracing=0)" "$observed"
    rm -rf views cache
  done
}

@test "Symfony's events are named by their names, or else their classes" {
  assert_equal "$(stacks_in symfony)" 'Symfony\Component\EventDispatcher\EventDispatcher::dispatch#kernel.request
Symfony\Component\EventDispatcher\EventDispatcher::dispatch#OrderPaid'
}

@test "Laravel's events are named by their names, or else their classes" {
  assert_equal "$(stacks_in laravel)" 'Illuminate\Events\Dispatcher::dispatch#user.login
Illuminate\Events\Dispatcher::dispatch#OrderPaid'
}

@test "Twig's templates and blocks have their own names, with and without opcache" {
  for opcache in 0 1; do
    assert_equal "$(stacks_in twig -d opcache.enable_cli=$opcache -d opcache.file_update_protection=0)" \
      'shop/cart.twig::doDisplay base.twig::doDisplay
shop/cart.twig::doDisplay base.twig::doDisplay shop/cart.twig::block_content'
  done
}

@test "Blade's views have their own names, and a file that one includes keeps its name" {
  local cart='Illuminate\View\View::render#shop.cart run_init::shop/cart.blade.php'
  assert_equal "$(stacks_in blade)" "$cart
$cart Illuminate\\View\\View::render#shop.row run_init::shop/row.blade.php run_init::views/plain.php"
}

@test "a trace of MediaWiki names its hooks, and counts as many calls as one that doesn't" {
  site=$("$ROOT/scripts/mediawiki" wiki 8080)
  hooks_with() {
    rm -rf runs && mkdir runs
    with_extension -d xhprof.auto_share=1 -d xhprof.output_dir=runs -d "xhprof.name_by_argument=$1" \
      "$site/maintenance/parse.php" <<<"''text''" >&2
    xhstack report runs --format json --limit all |
      jq '[.functions[] | select(.name | test("HookContainer::run($|[#@])"))]'
  }
  hooks_with '' >/dev/null # fills MediaWiki's caches
  hooks_with '' >plain.json
  hooks_with frameworks >named.json
  assert_contains "$(jq -r '.[].name' named.json)" 'HookContainer::run#ParserAfterParse'
  assert_equal "$(jq 'map(.calls) | add' named.json)" "$(jq 'map(.calls) | add' plain.json)"
}

@test "file_get_contents and fopen show a URL without its secrets, but no local path" {
  start_site
  assert_equal "$(details_of streams "$URL")" $'file_get_contents#URL/a?token=?\nfopen#URL/b'
  assert_equal "$(details_of streams "$URL" 0)" ''
}

@test "a wait in curl_multi shows the first distinct URLs that it is for" {
  start_site
  assert_equal "$(details_of multi "$URL" | grep select)" 'curl_multi_select#URL/a?id=?, URL/b, URL/c, URL/d, ...'
}

@test "Guzzle's requests show their URLs, whether they wait, run side by side or stream" {
  start_site
  run details_of guzzle "$URL"
  for name in 'curl_exec#URL/now?token=?' 'curl_multi_add_handle#URL/b' \
    'curl_multi_exec#URL/a, URL/b' 'fopen#URL/stream'; do
    assert_contains "$output" "$name"
  done
  assert_lacks "$output" secret
}

@test "the requests of Symfony's HTTP client show their URLs" {
  start_site
  run details_of symfony "$URL"
  assert_contains "$output" 'curl_multi_exec#URL/a?token=?'
  assert_contains "$output" 'fopen#URL/b'
  assert_lacks "$output" secret
}

@test "phpredis shows its commands, and never their values" {
  start_redis
  assert_equal "$(details_of redis "$REDIS_SOCKET")" 'Redis::echo#ECHO ?
Redis::exec#EXEC
Redis::get#GET ?
Redis::hSet#HSET cart:?
Redis::mset#MSET ?
Redis::multi#MULTI
Redis::rawcommand#SET ?
Redis::set#SET user:?'
  run details_of redis "$REDIS_SOCKET" 2
  assert_contains "$output" 'Redis::set#SET user:2'
  assert_lacks "$output" secret
}
