foreach name, flags : {'restless': [], 'restless-fp': ['-fno-omit-frame-pointer']}
  executable(name, 'restless.c', c_args: target_args + flags, dependencies: threads, override_options: target_options)
endforeach
executable('without-perf', 'without_perf.c', c_args: target_args, override_options: target_options)
