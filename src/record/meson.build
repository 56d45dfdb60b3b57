sources += files(
  'collector.c',
  'cpu_account.c',
  'idle.c',
  'line_finder.c',
  'locator.c',
  'loop.c',
  'reattach.c',
  'recorder.c',
  'sampler.c',
  'schedule.c',
  'source_files.c',
)
