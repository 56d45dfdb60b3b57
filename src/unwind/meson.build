sources += files(
  'expression.c',
  'inference.c',
  'unwind.c',
  'walker.c',
)
