sources += files(
  'expression.c',
  'go.c',
  'inference.c',
  'unwind.c',
  'walker.c',
)
