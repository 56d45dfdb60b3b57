sources += files(
  'access.c',
  'live_memory.c',
  'maps.c',
  'maps_check.c',
  'probe.c',
  'task.c',
  'thread_pointer.c',
  'wait.c',
  'wait_descriptor.c',
  'wait_file_lock.c',
  'wait_futex.c',
  'wait_proc.c',
  'wait_socket.c',
  'wait_thread.c',
  'wait_unix_peer.c',
)

sources += custom_target(
  output: 'syscall_names.inc',
  command: [find_program('list-syscalls'), cc.cmd_array()],
  capture: true,
)
