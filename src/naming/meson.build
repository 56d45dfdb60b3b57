sources += files(
  'namer.c',
  'native_location.c',
)
