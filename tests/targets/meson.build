# Programs for the tests to inspect. Their stacks must be the same in every build, so they take
# neither its sanitizers nor its optimization level.
target_options = ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2', 'debug=true']
target_args = ['-fomit-frame-pointer', '-I' + meson.current_source_dir()]
threads = dependency('threads')

# name: source, compiler's flags, linker's flags
programs = {
  'awkward': ['awkward.c', [], []],
  'awkward-fp': ['awkward.c', ['-fno-omit-frame-pointer'], []],
  'stall': ['stall.c', [], []],
}
foreach name, program : programs
  executable(
    name,
    program[0],
    c_args: target_args + program[1],
    link_args: program[2],
    dependencies: threads,
    override_options: target_options,
  )
endforeach

foreach folder : ['capture', 'wait', 'php']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
