sources += files(
  'figures.c',
  'screen.c',
  'snapshot.c',
  'top.c',
)
