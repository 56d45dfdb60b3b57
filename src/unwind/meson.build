sources += files(
  'expression.c',
  'frame_record.c',
  'go.c',
  'hotspot.c',
  'inference.c',
  'lookahead.c',
  'unwind.c',
  'v8.c',
  'walker.c',
)
