foreach path : run_command(list, 'tests/unit', '-name', '*_test.c', check: true).stdout().split()
  executable(
    fs.stem(path),
    fs.name(path),
    c_args: '-DTEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data'),
    dependencies: [core_dependency, cmocka],
  )
endforeach
