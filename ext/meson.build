# The top meson.build makes xhprof.so from these. config.m4 does the same for phpize.
extension_sources = files(
  'src/automatic.c',
  'src/buffer.c',
  'src/builtins.c',
  'src/clock.c',
  'src/details.c',
  'src/edges.c',
  'src/encoding.c',
  'src/functions.c',
  'src/hooks.c',
  'src/log.c',
  'src/meter.c',
  'src/names.c',
  'src/pprof.c',
  'src/profile.c',
  'src/redact.c',
  'src/request.c',
  'src/run.c',
  'src/sampler.c',
  'src/settings.c',
  'src/slots.c',
  'src/sql_lexer.c',
  'src/statements.c',
  'src/store.c',
  'src/timer.c',
  'src/tracer.c',
  'src/xhprof.c',
)

# PHP's macros declare parameters that most functions don't need.
extension_args = ['-DZEND_ENABLE_STATIC_TSRMLS_CACHE=1', '-Wno-unused-parameter']
