foreach name : ['restless', 'wary']
  foreach suffix, flags : {'': [], '-fp': ['-fno-omit-frame-pointer', '-DWITH_FRAME_POINTERS']}
    executable(
      name + suffix,
      name + '.c',
      c_args: target_args + flags,
      dependencies: threads,
      override_options: target_options,
    )
  endforeach
endforeach
executable('pinged', 'pinged.c', c_args: target_args, override_options: target_options)
executable('without', 'without.c', c_args: target_args, override_options: target_options)
