sources += files(
  'capture.c',
  'core.c',
  'core_file.c',
  'perf.c',
  'restart.c',
  'snapshot.c',
  'stop.c',
  'tracer.c',
)
