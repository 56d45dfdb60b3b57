# Programs for the tests to inspect. Their stacks must be the same in every build, so they take
# neither the build's sanitizers nor its optimization level.
target_options = ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2', 'debug=true']
target_args = ['-fomit-frame-pointer', '-I' + meson.current_source_dir()]
if host_machine.cpu_family() == 'aarch64'
  # As distributions build for it: every caller has a frame record, and signs its return address.
  target_args += ['-fno-omit-frame-pointer', '-mbranch-protection=standard']
endif
threads = dependency('threads')

frames = ['frames.c', 'frames_@0@.S'.format(host_machine.cpu_family())]

# name: sources, compiler's flags, linker's flags
programs = {
  'awkward': ['awkward.c', [], []],
  'awkward-fp': ['awkward.c', ['-fno-omit-frame-pointer'], []],
  'frames': [frames, [], []],
  'frames-no-pie': [frames, ['-fno-pie'], ['-no-pie']],
  'leaf': ['leaf.c', [], []],
  'stall': ['stall.c', [], []],
  'steps': ['steps.c', [], []],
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

plugins = {}
foreach name : ['red', 'tan', 'own']
  plugins += {
    name: shared_library(
      name,
      'plugin.c',
      c_args: target_args + ['-DPLUGIN=' + name],
      link_args: '-Wl,-z,now',
      override_options: target_options,
    ),
  }
endforeach
executable(
  'plugins',
  'plugins.c',
  c_args: target_args,
  link_args: '-Wl,-z,lazy',
  link_with: plugins['own'],
  dependencies: cc.find_library('dl'),
  override_options: target_options,
)

subdir('capture')
subdir('wait')
subdir('php')
