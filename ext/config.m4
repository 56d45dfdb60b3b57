PHP_ARG_ENABLE([xhprof],
  [whether to enable xhprof],
  [AS_HELP_STRING([--enable-xhprof], [Enable the xhprof profiler])],
  [yes])

if test "$PHP_XHPROF" != "no"; then
  PHP_ADD_LIBRARY([pthread], [], [XHPROF_SHARED_LIBADD])
  PHP_SUBST([XHPROF_SHARED_LIBADD])
  PHP_NEW_EXTENSION([xhprof], m4_normalize([
      src/automatic.c
      src/buffer.c
      src/builtins.c
      src/clock.c
      src/details.c
      src/edges.c
      src/encoding.c
      src/functions.c
      src/hooks.c
      src/log.c
      src/meter.c
      src/names.c
      src/pprof.c
      src/profile.c
      src/redact.c
      src/request.c
      src/run.c
      src/sampler.c
      src/settings.c
      src/slots.c
      src/sql_lexer.c
      src/statements.c
      src/store.c
      src/timer.c
      src/tracer.c
      src/xhprof.c
    ]),
    [$ext_shared], [],
    [-std=gnu11 -D_GNU_SOURCE -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -fvisibility=hidden])
  PHP_ADD_BUILD_DIR([$ext_builddir/src])
fi
