sources += files(
  'dump.c',
  'from_core.c',
  'from_live.c',
  'unique_stacks.c',
  'write_gstack.c',
  'write_json.c',
  'write_text.c',
  'write_verdict.c',
)
