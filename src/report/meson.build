sources += files(
  'chains.c',
  'changes.c',
  'figure.c',
  'functions.c',
  'groups.c',
  'neighbours.c',
  'parts.c',
  'queries.c',
  'report.c',
  'runs.c',
  'table.c',
  'view.c',
)
