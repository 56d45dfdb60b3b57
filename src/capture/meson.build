sources += files(
  'bpf/copier.c',
  'bpf/off_cpu.c',
  'capture.c',
  'core.c',
  'core_file.c',
  'perf/event.c',
  'perf/kernel_share.c',
  'perf/one_shot.c',
  'perf/sleep_watch.c',
  'ptrace/lost_call.c',
  'ptrace/restart.c',
  'ptrace/safety.c',
  'ptrace/stop.c',
  'ptrace/tracer.c',
  'snapshot.c',
  'sources.c',
)

# Only libbpf's headers are needed, as it is loaded when a thread needs it; but the static build links it.
libbpf = dependency('libbpf', version: '>=1.1', static: static, required: get_option('bpf'))
clang = find_program('clang', required: get_option('bpf'), native: true)
if libbpf.found() and clang.found()
  sources += files('bpf/program.c')
  libraries += static ? libbpf : libbpf.partial_dependency(compile_args: true)
  # Debian keeps the kernel's asm/ headers in a folder for each CPU. Any will do for BPF.
  native_cc = meson.get_compiler('c', native: true)
  multiarch = run_command(native_cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
  foreach name : ['registers', 'copy']
    sources += custom_target(
      input: 'bpf' / name + '.bpf.c',
      output: name + '.bpf.inc',
      command: [
        find_program('bpf/compile'),
        clang,
        '@INPUT@',
        '-I' + meson.project_source_root() / 'src',
        '-idirafter/usr/include' / multiarch,
      ],
      depend_files: ['bpf/shared.h', '../process/copy_plan.h'],
      capture: true,
    )
  endforeach
else
  sources += files('bpf/no_program.c')
  if not get_option('bpf').disabled()
    message('Building without BPF, so xhstack will stop more threads; install clang and libbpf-dev')
  endif
endif
