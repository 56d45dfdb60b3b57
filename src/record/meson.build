sources += files(
  'collector.c',
  'idle.c',
  'recorder.c',
  'restarts.c',
  'sampler.c',
  'schedule.c',
)
