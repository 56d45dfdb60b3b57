sources += files(
  'build.c',
  'call_site.c',
  'fastcgi.c',
  'function.c',
  'join.c',
  'layout.c',
  'peek.c',
  'reader.c',
  'request.c',
  'snapshot.c',
  'verifier.c',
)
