sources += files(
  'explore.c',
  'machine.c',
  'proof.c',
  'survey.c',
)
