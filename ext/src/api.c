#include "api.h"

#include "automatic.h"
#include "control.h"
#include "globals.h"
#include "store/pprof.h"

static __attribute__((format(printf, 1, 2))) void warn(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    php_error_docref(NULL, E_WARNING, "%s", message);
}

/* Call this after the last warning, because a warning runs the program's error handler, which may
 * throw or start a run itself. */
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
    settings_check_details(&XHPROF_G(details), warn);
}

static PHP_FUNCTION(xhprof_enable)
{
    zend_long flags = 0;
    HashTable *options = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh!", &flags, &options) == FAILURE)
        RETURN_THROWS();
    if (!XHPROF_G(settings).tracing) {
        warn(
            "Cannot trace, because xhprof.tracing is 0; set it to 1 in php.ini, or sample instead");
        return;
    }
    check_options(flags, options);
    if (!may_start())
        return;

    zval *ignored = find_option(options, "ignored_functions");
    const zval *call_paths = find_option(options, "call_paths");
    bool has_names = ignored && (Z_TYPE_P(ignored) == IS_STRING || Z_TYPE_P(ignored) == IS_ARRAY);
    control_start_tracing(OWNER_PROGRAM,
                          (struct trace_options){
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
    control_stop(run, NULL);
    profile_to_array(&run->profile, return_value);
    /* A run with call paths is kept for xhprof_pprof(). */
    if (!run->profile.has_paths)
        control_discard(run);
}

static PHP_FUNCTION(xhprof_sample_enable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct sampling sampling = settings_sampling(&XHPROF_G(settings), warn);
    int error = may_start() ? control_start_sampling(OWNER_PROGRAM, sampling) : 0;
    if (error)
        warn("Cannot sample: %s", sampler_failure(error));
}

static PHP_FUNCTION(xhprof_sample_disable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct run *run = program_run();
    if (run->state != RUN_SAMPLING)
        RETURN_NULL();
    /* If this very call is the outermost one, the program is back in main(). */
    if (run->sampler.outermost == execute_data)
        run->sampler.outermost = NULL;
    control_stop(run, execute_data->prev_execute_data);
    sampler_to_array(&run->sampler, return_value);
    control_discard(run);
}

/* How long a string can be made without passing memory_limit. */
static size_t heap_left(void)
{
    /* PHP's heap grows a whole chunk at a time, so leave room for one. */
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

static PHP_FUNCTION(xhprof_job_begin)
{
    zend_string *name;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == FAILURE)
        RETURN_THROWS();
    automatic_begin_job(name);
}

static PHP_FUNCTION(xhprof_job_end)
{
    ZEND_PARSE_PARAMETERS_NONE();
    automatic_end_job();
}

static PHP_FUNCTION(xhprof_label)
{
    zend_string *key, *value;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SS", &key, &value) == FAILURE)
        RETURN_THROWS();
    /* Checked in every request, so that a mistake does not show only in those that are profiled. */
    if (!label_key_is_valid(key))
        warn("$key must be 1 to %d letters, digits, -, . and _", MAX_LABEL_KEY_LENGTH);
    else
        automatic_label(key, value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(takes_name, 0, 1, IS_VOID, false)
ZEND_ARG_TYPE_INFO(0, name, IS_STRING, false)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(takes_label, 0, 2, IS_VOID, false)
ZEND_ARG_TYPE_INFO(0, key, IS_STRING, false)
ZEND_ARG_TYPE_INFO(0, value, IS_STRING, false)
ZEND_END_ARG_INFO()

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
const zend_function_entry api_functions[] = {
    PHP_FE(xhprof_enable, takes_options)
    PHP_FE(xhprof_disable, returns_array)
    PHP_FE(xhprof_sample_enable, returns_nothing)
    PHP_FE(xhprof_sample_disable, returns_array)
    PHP_FE(xhprof_pprof, returns_string)
    PHP_FE(xhprof_job_begin, takes_name)
    PHP_FE(xhprof_job_end, returns_nothing)
    PHP_FE(xhprof_label, takes_label)
    PHP_FE_END
};
// clang-format on
