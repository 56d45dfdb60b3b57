# name: linker's flags
foreach name, flags : {'waits': [], 'waits-static': ['-static'], 'waits-stripped': ['-static', '-s']}
  executable(
    name,
    'waits.c',
    'futexes.c',
    'descriptors.c',
    'peers.c',
    c_args: target_args,
    link_args: flags,
    dependencies: threads,
    override_options: target_options,
  )
endforeach
