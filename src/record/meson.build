sources += files(
  'collector.c',
  'idle.c',
  'loop.c',
  'reattach.c',
  'recorder.c',
  'sampler.c',
  'schedule.c',
)
