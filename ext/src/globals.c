#include "globals.h"

ZEND_DECLARE_MODULE_GLOBALS(xhprof)

/* Within PHP's own binary, the cache is PHP's. */
#if defined(ZTS) && !defined(XHPROF_BUILT_IN)
ZEND_TSRMLS_CACHE_DEFINE()
#endif

void globals_init(void *globals)
{
#ifdef ZTS
    ZEND_TSRMLS_CACHE_UPDATE();
#endif
    memset(globals, 0, sizeof(zend_xhprof_globals));
}

void globals_deinit(void *globals)
{
    struct run *runs = ((zend_xhprof_globals *)globals)->runs;
    for (enum run_owner owner = 0; owner < OWNER_COUNT; owner++) {
        slots_deinit(&runs[owner].slots);
        memo_deinit(&runs[owner].memo);
    }
}
