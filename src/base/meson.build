sources += files(
  'alloc.c',
  'arena.c',
  'buffer.c',
  'error.c',
  'file.c',
  'hash.c',
  'json_writer.c',
  'str.c',
  'text.c',
)
