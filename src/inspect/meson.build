sources += files(
  'attempt.c',
  'dump.c',
  'dump_core.c',
  'dump_live.c',
  'fold.c',
  'freeze.c',
  'group.c',
  'inspector.c',
  'look.c',
  'process.c',
  'recall.c',
  'sighting.c',
)
