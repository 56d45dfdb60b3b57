sources += files(
  'aarch64.c',
  'aarch64_return.c',
  'arch.c',
  'x86_64.c',
)
