/* The module, and the functions that it gives to PHP. */
#include "globals.h"
#include "pprof.h"
#include "statements.h"

#include <ext/standard/info.h>

#define PHP_XHPROF_VERSION "0.1.0"

ZEND_DECLARE_MODULE_GLOBALS(xhprof)

static __attribute__((format(printf, 1, 2))) void warn(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    php_error_docref(NULL, E_WARNING, "%s", message);
}

/* Ask after the last warning: the program's error handler may throw, or start a run itself. */
static bool may_start(void)
{
    return !EG(exception) && !run_is_active(program_run());
}

static zval *find_option(const HashTable *options, const char *name)
{
    zval *value =
        options ? zend_hash_str_find_deref((HashTable *)options, name, strlen(name)) : NULL;
    return value && Z_TYPE_P(value) != IS_NULL ? value : NULL;
}

static bool holds_only_names(zval *names)
{
    if (Z_TYPE_P(names) != IS_ARRAY)
        return Z_TYPE_P(names) == IS_STRING;
    zval *name;
    ZEND_HASH_FOREACH_VAL (Z_ARRVAL_P(names), name) {
        ZVAL_DEREF(name);
        if (Z_TYPE_P(name) != IS_STRING)
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static void check_options(zend_long flags, const HashTable *options)
{
    if (flags & ~FLAG_ALL)
        warn("$flags must be a sum of XHPROF_FLAGS_* constants; ignoring the other bits");
    zval *option = find_option(options, "ignored_functions");
    if (option && !holds_only_names(option))
        warn("Option \"ignored_functions\" must be a string or a list of strings");
    option = find_option(options, "call_paths");
    if (option && Z_TYPE_P(option) != IS_TRUE && Z_TYPE_P(option) != IS_FALSE)
        warn("Option \"call_paths\" must be true or false");
    settings_check_detail_level(warn);
}

static PHP_FUNCTION(xhprof_enable)
{
    zend_long flags = 0;
    HashTable *options = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh!", &flags, &options) == FAILURE)
        RETURN_THROWS();
    check_options(flags, options);
    if (!may_start())
        return;

    zval *ignored = find_option(options, "ignored_functions");
    const zval *call_paths = find_option(options, "call_paths");
    bool has_names = ignored && (Z_TYPE_P(ignored) == IS_STRING || Z_TYPE_P(ignored) == IS_ARRAY);
    run_trace(OWNER_PROGRAM, (struct trace_options){
                                 .flags = flags & FLAG_ALL,
                                 .call_paths = call_paths && Z_TYPE_P(call_paths) == IS_TRUE,
                                 .ignored = has_names ? ignored : NULL,
                             });
}

static PHP_FUNCTION(xhprof_disable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct run *run = program_run();
    if (run->state != RUN_TRACING)
        RETURN_NULL();
    run_stop(run, NULL);
    profile_to_array(&run->profile, return_value);
    if (!run->profile.has_paths)
        run_discard(run);
}

static PHP_FUNCTION(xhprof_sample_enable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct sampling sampling = settings_sampling(warn);
    int error = may_start() ? run_sample(OWNER_PROGRAM, sampling) : 0;
    if (error)
        warn("Cannot start the timer's thread: %s", strerror(error));
}

static PHP_FUNCTION(xhprof_sample_disable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct run *run = program_run();
    if (run->state != RUN_SAMPLING)
        RETURN_NULL();
    if (run->sampler.outermost == execute_data)
        run->sampler.outermost = NULL;
    run_stop(run, execute_data->prev_execute_data);
    sampler_to_array(&run->sampler, return_value);
    run_discard(run);
}

static size_t heap_left(void)
{
    /* PHP takes memory from the system in chunks. */
    size_t used = zend_memory_usage(true) + ZEND_MM_CHUNK_SIZE;
    size_t limit = (size_t)PG(memory_limit);
    return limit > used ? limit - used : ZEND_MM_PAGE_SIZE;
}

static PHP_FUNCTION(xhprof_pprof)
{
    ZEND_PARSE_PARAMETERS_NONE();
    if (program_run()->state != RUN_STOPPED)
        RETURN_NULL();
    struct buffer pprof = {0};
    bool fits = pprof_encode(&program_run()->profile, heap_left(), &pprof);
    if (fits)
        RETVAL_STRINGL(pprof.bytes, pprof.length);
    buffer_deinit(&pprof);
    if (!fits)
        warn("The call paths do not fit in memory_limit; raise it and call again");
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(takes_options, 0, 0, IS_VOID, false)
ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, flags, IS_LONG, false, "0")
ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, options, IS_ARRAY, true, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_nothing, 0, 0, IS_VOID, false)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_array, 0, 0, IS_ARRAY, true)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_string, 0, 0, IS_STRING, true)
ZEND_END_ARG_INFO()

// clang-format off
static const zend_function_entry functions[] = {
    PHP_FE(xhprof_enable, takes_options)
    PHP_FE(xhprof_disable, returns_array)
    PHP_FE(xhprof_sample_enable, returns_nothing)
    PHP_FE(xhprof_sample_disable, returns_array)
    PHP_FE(xhprof_pprof, returns_string)
    PHP_FE_END
};
// clang-format on

static void globals_init(void *globals)
{
#ifdef ZTS
    ZEND_TSRMLS_CACHE_UPDATE();
#endif
    memset(globals, 0, sizeof(zend_xhprof_globals));
}

static void globals_deinit(void *globals)
{
    pefree(((zend_xhprof_globals *)globals)->builtin_slots, true);
}

static PHP_MINIT_FUNCTION(xhprof)
{
    if (type == MODULE_TEMPORARY) {
        zend_error(E_WARNING, "xhprof cannot be loaded with dl(); use extension=xhprof in php.ini");
        return FAILURE;
    }
    settings_register(type, module_number);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_NO_BUILTINS", FLAG_NO_BUILTINS,
                           CONST_CS | CONST_PERSISTENT);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_CPU", FLAG_CPU, CONST_CS | CONST_PERSISTENT);
    REGISTER_LONG_CONSTANT("XHPROF_FLAGS_MEMORY", FLAG_MEMORY, CONST_CS | CONST_PERSISTENT);
    clock_startup(XHPROF_G(settings).use_tsc);
    slots_startup();
    hooks_install();
    return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(xhprof)
{
    hooks_uninstall();
    settings_unregister(type, module_number);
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
    run_discard(program_run());
    run_discard(settings_run());
    buffer_deinit(&XHPROF_G(unobserved));
    statements_forget();
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(xhprof)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "xhprof support", "enabled");
    php_info_print_table_row(2, "Version", PHP_XHPROF_VERSION " (xhstack)");
    php_info_print_table_row(2, "Clock", clock_uses_tsc ? "TSC" : "CLOCK_MONOTONIC");
    php_info_print_table_row(2, "Tracing", "xhprof_enable(), xhprof_disable(), xhprof_pprof()");
    php_info_print_table_row(2, "Flags", "XHPROF_FLAGS_NO_BUILTINS, _CPU, _MEMORY");
    php_info_print_table_row(2, "Options", "ignored_functions, call_paths");
    php_info_print_table_row(2, "Sampling", "xhprof_sample_enable(), xhprof_sample_disable()");
    php_info_print_table_row(2, "Queries and URLs", "PDO, mysqli, SQLite3, pgsql, curl");
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

static zend_module_entry xhprof_module_entry = {
    STANDARD_MODULE_HEADER,
    "xhprof",
    functions,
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

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

ZEND_GET_MODULE(xhprof)
