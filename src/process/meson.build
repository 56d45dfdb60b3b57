sources += files(
  'access.c',
  'live_memory.c',
  'maps.c',
  'maps_check.c',
  'probe.c',
  'task.c',
  'thread_pointer.c',
  'wait/descriptor.c',
  'wait/file_lock.c',
  'wait/futex.c',
  'wait/proc.c',
  'wait/socket.c',
  'wait/thread.c',
  'wait/unix_peer.c',
  'wait/wait.c',
)

sources += custom_target(
  output: 'syscall_names.inc',
  command: [find_program('list-syscalls'), cc.cmd_array()],
  capture: true,
)
