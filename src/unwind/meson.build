sources += files(
  'expression.c',
  'inference.c',
  'rule.c',
  'unwind.c',
  'walker.c',
  'x86_64.c',
)
