foreach name : [
  'aarch64_test',
  'base_test',
  'collector_test',
  'diff_test',
  'dominators_test',
  'match_test',
  'merge_test',
  'onset_test',
  'package_test',
  'php_reader_test',
  'process_test',
  'readers_test',
  'round_trip_test',
  'schedule_test',
  'shape_test',
  'symbols_test',
  'unwind_test',
  'view_test',
]
  executable(
    name,
    name + '.c',
    c_args: '-DTEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data'),
    dependencies: [core_dependency, cmocka],
  )
endforeach

# Not a test by itself: tests/cli/php_queries.bats compares it with the extension.
executable('hide-values', 'hide_values.c', dependencies: core_dependency)
