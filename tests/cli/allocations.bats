#!/usr/bin/env bats
# xhstack run --allocations, and what reports say of xhprof's mu.
# shellcheck disable=SC2016,SC2154 # PHP's own variables, and bats's $stderr

load lib/common

LEAK=$DATA/extension/leak.php

setup() {
  common_setup
  exec </dev/null
}

# assert_leaked JOBS FILE: fetch_payload's line comes first, within a tenth of what the jobs leaked.
assert_leaked() {
  run -0 xhstack report "$2" --lines --format json
  assert_equal "$(jq -c --argjson truth $(($1 * 2048)) \
    '.lines[0] | [.function, .line, (.live.self / $truth | . > 0.9 and . < 1.1)]' <<<"$output")" \
    '["fetch_payload",12,true]'
}

@test "run --allocations prints the line that leaks, its callers, and the line that churns" {
  run -0 --separate-stderr xhstack run --allocations -- php "$LEAK" 3000
  assert_equal "$stderr" ''
  assert_matches "${lines[3]}" 'MiB .*leak.php:12  fetch_payload'
  assert_matches "$output" 'most live memory:.*leak.php:12.*handle .*leak.php:23.*freed or not:'
  assert_matches "$(grep -A2 'freed or not' <<<"$output")" 'leak.php:17  load_rows'
}

@test "saved allocations work in report, diff, the page and go tool pprof" {
  xhstack run --allocations -o before.pb.gz -- php "$LEAK" 1000
  xhstack run --allocations -o after.pb.gz -- php "$LEAK" 3000
  assert_leaked 3000 after.pb.gz
  run -0 xhstack report after.pb.gz --source fetch_payload
  assert_matches "$output" 'MiB .* 12  +return str_repeat'
  run -0 xhstack report after.pb.gz --chains --metric allocated -n 1
  assert_contains "$output" load_rows
  run -0 xhstack diff before.pb.gz after.pb.gz
  assert_matches "$output" '\+[34]\.[0-9]+ MiB .*fetch_payload'
  xhstack convert after.pb.gz -o page.html
  run -0 go tool pprof -symbolize=none -top after.pb.gz
  assert_matches "$output" 'Type: live.*fetch_payload'
}

@test "run --allocations saves when a signal or memory_limit ends the script" {
  run -143 xhstack run --allocations -o killed.pb.gz -- php "$LEAK" 3000 kill
  assert_leaked 3000 killed.pb.gz
  run -255 xhstack run --allocations -- php -d memory_limit=16M "$LEAK" 100000
  assert_matches "$output" 'out_of_memory=true.* 1[2-6]\.[0-9] MiB .*leak.php:12  fetch_payload'
}

@test "run --allocations --children adds what a fork allocated" {
  xhstack run --allocations --children -o both.pb.gz -- php "$LEAK" 3000 fork
  assert_leaked 6000 both.pb.gz
}

@test "run --allocations works without PHP's allocator" {
  xhstack run --allocations -o run.pb.gz -- env USE_ZEND_ALLOC=0 php "$LEAK" 3000
  assert_leaked 3000 run.pb.gz
}

@test "run --allocations says that JIT code has no lines" {
  run -0 --separate-stderr xhstack run --allocations -- php -d opcache.enable_cli=1 \
    -d opcache.jit=tracing -d opcache.jit_buffer_size=16M "$LEAK" 3000
  assert_contains "$stderr" 'opcache.jit=disable'
  assert_contains "${lines[3]}" fetch_payload
}

@test "FFI frees a block of PHP's heap while allocations are tracked" {
  run -0 xhstack run --allocations -o run.pb.gz -- php -r \
    '$block = FFI::cdef()->new("char[100]", false); FFI::free($block); echo "freed";'
  assert_equal "$output" freed
}

@test "run --allocations refuses the options of other kinds of run" {
  for option in --sample --timeline --cpu --memory --queries; do
    run -2 xhstack run --allocations "$option" -- php "$LEAK" 1
    assert_contains "$output" "--allocations can't go with"
  done
}

@test "of traces and allocations in one folder, the commoner kind is used" {
  mkdir runs
  for mode in trace allocations allocations; do
    php -n -d "extension=$BUILD/xhprof.so" -d xhprof.auto_share=1 -d xhprof.output_dir=runs \
      -d xhprof.auto_mode=$mode "$LEAK" 10
  done
  run -0 xhstack report runs
  assert_contains "$output" 'using the allocation runs, and leaving out 1 traced run,'
  run -0 xhstack report runs --label measured=calls
  assert_contains "$output" ' wt'
}

@test "mu is shown without shares, and with a hint at what finds a leak" {
  hint='pmu.*--allocations.*heap'
  xhstack run --memory -o before.xhprof -- php "$LEAK" 100
  xhstack run --memory -o after.xhprof -- php "$LEAK" 300
  for view in '' --chains '--function range'; do
    # shellcheck disable=SC2086 # several words
    run -0 xhstack report before.xhprof --metric mu $view
    assert_matches "$output" "$hint"
    assert_equal "$(grep -c % <<<"$output")" 0
  done
  run -0 xhstack report after.xhprof
  assert_matches "$output" "$hint"
  assert_equal "$(grep -cE '[0-9]{4}\.[0-9]%' <<<"$output")" 0
  run -0 xhstack report after.xhprof --metric mu --format json
  assert_matches "$(jq '.notes[0]' <<<"$output")" "$hint"
  run -0 xhstack diff before.xhprof after.xhprof --metric mu
  assert_matches "$output" "$hint"
  assert_equal "$(grep -c 'comes from' <<<"$output")" 0
  xhstack convert after.xhprof --metric mu -o graph.dot
  assert_equal "$(grep -c % graph.dot)" 0
}
