sources += files(
  'aarch64.c',
  'aarch64_decode.c',
  'arch.c',
  'x86_64.c',
  'x86_64_decode.c',
  'x86_64_fields.c',
)
