sources += files(
  'deadlock.c',
  'dump.c',
  'from_core.c',
  'from_live.c',
  'model.c',
  'unique_stacks.c',
  'write_gstack.c',
  'write_json.c',
  'write_text.c',
  'write_verdict.c',
)
