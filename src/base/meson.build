sources += files(
  'alloc.c',
  'arena.c',
  'buffer.c',
  'edit_distance.c',
  'error.c',
  'file.c',
  'hash.c',
  'json_writer.c',
  'library.c',
  'str.c',
  'text.c',
)
