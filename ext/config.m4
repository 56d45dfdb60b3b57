PHP_ARG_ENABLE([xhprof],
  [whether to enable xhprof],
  [AS_HELP_STRING([--enable-xhprof], [Enable the xhprof profiler])],
  [yes])

if test "$PHP_XHPROF" != "no"; then
  PHP_ADD_LIBRARY([pthread], [], [XHPROF_SHARED_LIBADD])
  PHP_SUBST([XHPROF_SHARED_LIBADD])
  xhprof_cflags="-std=gnu11 -D_GNU_SOURCE -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -fvisibility=hidden"
  if test "$ext_shared" != "yes"; then
    dnl Kerberos, which PHP may be linked with, has a profile_init too.
    xhprof_cflags="$xhprof_cflags -DXHPROF_BUILT_IN -Dprofile_init=xhprof_profile_init"
  fi
  PHP_NEW_EXTENSION([xhprof], m4_normalize([
      src/api.c
      src/automatic.c
      src/control.c
      src/globals.c
      src/hooks.c
      src/ini.c
      src/pcntl.c
      src/settings.c
      src/signals.c
      src/xhprof.c
      src/alloc/heap.c
      src/alloc/live_blocks.c
      src/alloc/site.c
      src/alloc/strata.c
      src/alloc/tracker.c
      src/base/buffer.c
      src/base/builtins.c
      src/base/clock.c
      src/base/interrupted.c
      src/base/log.c
      src/base/random.c
      src/base/request.c
      src/details/details.c
      src/details/naming.c
      src/details/redact.c
      src/details/redis.c
      src/details/sql_lexer.c
      src/details/statements.c
      src/details/templates.c
      src/details/urls.c
      src/profile/edges.c
      src/profile/functions.c
      src/profile/memo.c
      src/profile/names.c
      src/profile/profile.c
      src/profile/slots.c
      src/profile/string_pool.c
      src/profile/timeline.c
      src/sample/glimpse.c
      src/sample/interrupt.c
      src/sample/onlooker.c
      src/sample/sampler.c
      src/sample/stack.c
      src/sample/timer.c
      src/store/calls.c
      src/store/deflate.c
      src/store/encoding.c
      src/store/folder.c
      src/store/labels.c
      src/store/listing.c
      src/store/meta.c
      src/store/pprof.c
      src/store/rotation.c
      src/store/store.c
      src/trace/meter.c
      src/trace/tracer.c
    ]),
    [$ext_shared], [],
    [$xhprof_cflags -I@ext_srcdir@/src])
  PHP_ADD_BUILD_DIR([$ext_builddir/src])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/alloc])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/base])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/details])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/profile])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/sample])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/store])
  PHP_ADD_BUILD_DIR([$ext_builddir/src/trace])
fi
