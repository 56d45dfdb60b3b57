/* The module: what happens when PHP, and each of its requests, starts and ends. */
#include "alloc/heap.h"
#include "api.h"
#include "automatic.h"
#include "control.h"
#include "globals.h"
#include "hooks.h"
#include "ini.h"

#include <ext/standard/info.h>

/* Applications ask for PECL's xhprof by its version, so that is the one that the module reports. */
#define PHP_XHPROF_VERSION "2.3.10"
#define XHSTACK_VERSION "0.1.0"

static PHP_MINIT_FUNCTION(xhprof)
{
    if (type == MODULE_TEMPORARY) {
        zend_error(E_WARNING, "xhprof cannot be loaded with dl(); use extension=xhprof in php.ini");
        return FAILURE;
    }
    ini_register(type, module_number);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_NO_BUILTINS", FLAG_NO_BUILTINS,
                           CONST_CS | CONST_PERSISTENT);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_CPU", FLAG_CPU, CONST_CS | CONST_PERSISTENT);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_MEMORY", FLAG_MEMORY, CONST_CS | CONST_PERSISTENT);
    clock_startup(XHPROF_G(settings).use_tsc);
    control_startup();
    hooks_install();
    heap_startup();
    automatic_startup();
    return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(xhprof)
{
    automatic_shutdown();
    hooks_uninstall();
    ini_unregister(type, module_number);
    return SUCCESS;
}

static PHP_RINIT_FUNCTION(xhprof)
{
#ifdef ZTS
    ZEND_TSRMLS_CACHE_UPDATE();
#endif
    automatic_begin();
    return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(xhprof)
{
    automatic_end();
    return SUCCESS;
}

/* Later than RSHUTDOWN, after which other extensions may still run the program's code. */
static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(xhprof)
{
    control_discard(program_run());
    automatic_end();
    heap_unwatch();
    hooks_end_request();
    memo_end_request(&program_run()->memo);
    statements_forget(&XHPROF_G(details).statements);
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(xhprof)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "xhprof support", "enabled");
    php_info_print_table_row(2, "Version", PHP_XHPROF_VERSION " (xhstack)");
    php_info_print_table_row(2, "xhstack version", XHSTACK_VERSION);
    php_info_print_table_row(2, "Clock", clock_uses_tsc ? CLOCK_TSC_NAME : "CLOCK_MONOTONIC");
    php_info_print_table_row(2, "Tracing", "xhprof_enable(), xhprof_disable(), xhprof_pprof()");
    php_info_print_table_row(2, "Flags", "XHPROF_FLAGS_NO_BUILTINS, _CPU, _MEMORY");
    php_info_print_table_row(2, "Options", "ignored_functions, call_paths");
    php_info_print_table_row(2, "Sampling", "xhprof_sample_enable(), xhprof_sample_disable()");
    if (!XHPROF_G(settings).tracing)
        php_info_print_table_row(2, "Missing under the JIT",
                                 "names by argument, which need xhprof.tracing = 1");
    php_info_print_table_row(2, "Workers", "xhprof_job_begin(), xhprof_job_end(), xhprof_label()");
    php_info_print_table_row(2, "Queries and URLs",
                             "PDO, mysqli, SQLite3, pgsql, curl, streams, Redis");
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

/* Started first, so that interrupts reach it through us; see sample/interrupt.c. */
static const zend_module_dep dependencies[] = {ZEND_MOD_OPTIONAL("pcntl") ZEND_MOD_END};

zend_module_entry xhprof_module_entry = {
    STANDARD_MODULE_HEADER_EX,
    NULL,
    dependencies,
    "xhprof",
    api_functions,
    PHP_MINIT(xhprof),
    PHP_MSHUTDOWN(xhprof),
    PHP_RINIT(xhprof),
    PHP_RSHUTDOWN(xhprof),
    PHP_MINFO(xhprof),
    PHP_XHPROF_VERSION,
    PHP_MODULE_GLOBALS(xhprof),
    globals_init,
    globals_deinit,
    ZEND_MODULE_POST_ZEND_DEACTIVATE_N(xhprof),
    STANDARD_MODULE_PROPERTIES_EX,
};

#ifndef XHPROF_BUILT_IN
ZEND_GET_MODULE(xhprof)
#endif
