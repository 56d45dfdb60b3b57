sources += files(
  'extension.c',
  'php_command.c',
  'run.c',
  'scratch.c',
  'supervise.c',
)
