sources += files(
  'expression.c',
  'frame_record.c',
  'go.c',
  'inference.c',
  'unwind.c',
  'walker.c',
)
