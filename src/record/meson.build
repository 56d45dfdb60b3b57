sources += files(
  'collector.c',
  'idle.c',
  'reattach.c',
  'recorder.c',
  'sampler.c',
  'schedule.c',
)
