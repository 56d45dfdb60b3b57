sources += files(
  'build.c',
  'fastcgi.c',
  'layout.c',
  'process.c',
  'read_cache.c',
  'request.c',
  'stack/call_site.c',
  'stack/function.c',
  'stack/join.c',
  'stack/thread.c',
  'stack/verifier.c',
  'stack/vm_copy.c',
)
