sources += files(
  'extension.c',
  'php_command.c',
  'run.c',
  'scratch.c',
  'supervise.c',
)

# What a run's timeline is read and shown with.
sources += files('../formats/calls.c', '../formats/html/timeline.c')
