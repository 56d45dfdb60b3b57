sources += files(
  'capture_retry.c',
  'cpu/code_history.c',
  'cpu/samples.c',
  'current_frames.c',
  'freeze.c',
  'group.c',
  'inspector.c',
  'php_frames.c',
  'process.c',
  'register_cache.c',
  'take_stack.c',
  'thread_stack.c',
)
