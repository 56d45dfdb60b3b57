#include "ini.h"

#include "globals.h"

#include <php_ini.h>

enum { MAX_NAMESPACE_LENGTH = 64 };

static int refuse(const zend_ini_entry *entry, const zend_string *value, const char *expected)
{
    zend_error(E_WARNING, "%s must be %s, not \"%s\"", ZSTR_VAL(entry->name), expected,
               ZSTR_VAL(value));
    return FAILURE;
}

static bool is_number_between(const zend_string *text, double low, double high)
{
    zend_long whole;
    double number;
    int type = is_numeric_string(ZSTR_VAL(text), ZSTR_LEN(text), &whole, &number, false);
    if (type == IS_LONG)
        number = (double)whole;
    return type && number >= low && number <= high;
}

#define STORE_WITH(handler) handler(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage)

static PHP_INI_MH(update_share)
{
    if (!is_number_between(new_value, 0, 1))
        return refuse(entry, new_value, "a number from 0 to 1");
    return STORE_WITH(OnUpdateReal);
}

static PHP_INI_MH(update_flags)
{
    if (!is_number_between(new_value, 0, FLAG_ALL))
        return refuse(entry, new_value, "a sum of 1 (no builtins), 2 (CPU) and 4 (memory)");
    return STORE_WITH(OnUpdateLong);
}

static PHP_INI_MH(update_milliseconds)
{
    if (!is_number_between(new_value, 0, INT32_MAX))
        return refuse(entry, new_value, "a number of milliseconds");
    return STORE_WITH(OnUpdateLong);
}

static PHP_INI_MH(update_microseconds)
{
    if (!is_number_between(new_value, 0, INT32_MAX))
        return refuse(entry, new_value, "a number of microseconds");
    return STORE_WITH(OnUpdateLong);
}

static PHP_INI_MH(update_count)
{
    if (!is_number_between(new_value, 1, INT32_MAX))
        return refuse(entry, new_value, "a number above 0");
    return STORE_WITH(OnUpdateLong);
}

static PHP_INI_MH(update_size)
{
    size_t digits = strspn(ZSTR_VAL(new_value), "0123456789");
    size_t units = strspn(ZSTR_VAL(new_value) + digits, "KMGkmg");
    if (digits == 0 || units > 1 || digits + units != ZSTR_LEN(new_value))
        return refuse(entry, new_value, "a size such as 500M");
    return STORE_WITH(OnUpdateLong);
}

static PHP_INI_MH(update_mode)
{
    if (settings_parse_mode(ZSTR_VAL(new_value)) == MODE_UNKNOWN)
        return refuse(entry, new_value, "trace, sample or allocations");
    return STORE_WITH(OnUpdateString);
}

static PHP_INI_MH(update_namespace)
{
    size_t length = strspn(ZSTR_VAL(new_value),
                           "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length == 0 || length > MAX_NAMESPACE_LENGTH || length != ZSTR_LEN(new_value))
        return refuse(entry, new_value, "1 to 64 letters, digits, - and _");
    return STORE_WITH(OnUpdateString);
}

static PHP_INI_MH(update_naming)
{
    if (!naming_parse(ZSTR_VAL(new_value), &XHPROF_G(details).naming))
        return refuse(entry, new_value,
                      "a list of up to 64 items such as frameworks, do_action:1, App\\Bus::send:2");
    return SUCCESS;
}

static ZEND_INI_DISP(display_secret)
{
    bool original = type == ZEND_INI_DISPLAY_ORIG && ini_entry->modified;
    const zend_string *value = original ? ini_entry->orig_value : ini_entry->value;
    php_printf("%s", value && ZSTR_LEN(value) > 0 ? "(hidden)" : "no value");
}

#define BEFORE_REQUEST (PHP_INI_SYSTEM | PHP_INI_PERDIR)
#define SHOWN_BY(displayer, name, value, access, handler)                        \
    STD_PHP_INI_ENTRY_EX("xhprof." #name, value, access, handler, settings.name, \
                         zend_xhprof_globals, xhprof_globals, displayer)
#define SETTING(name, value, access, handler) SHOWN_BY(NULL, name, value, access, handler)
#define SWITCH(name, value, access) \
    SHOWN_BY(zend_ini_boolean_displayer_cb, name, value, access, OnUpdateBool)

// clang-format off
PHP_INI_BEGIN()
    SETTING(output_dir, "", PHP_INI_ALL, OnUpdateString)
    SETTING(sampling_interval, "100000", PHP_INI_ALL, OnUpdateLong)
    SETTING(sampling_depth, "2147483647", PHP_INI_ALL, OnUpdateLong)
    STD_PHP_INI_ENTRY("xhprof.collect_additional_info", "0", PHP_INI_ALL, OnUpdateLong,
                      details.setting, zend_xhprof_globals, xhprof_globals)

    SETTING(sampling_limit, "100000", PHP_INI_ALL, update_count)
    PHP_INI_ENTRY("xhprof.name_by_argument", "", PHP_INI_ALL, update_naming)
    SWITCH(trace_includes, "1", PHP_INI_ALL)
    SWITCH(gc_frame, "0", PHP_INI_ALL)
    SWITCH(tracing, "1", PHP_INI_SYSTEM)
    SWITCH(use_tsc, "1", PHP_INI_SYSTEM)

    SETTING(auto_share, "0", BEFORE_REQUEST, update_share)
    SHOWN_BY(display_secret, auto_token, "", BEFORE_REQUEST, OnUpdateString)
    SETTING(auto_mode, "trace", BEFORE_REQUEST, update_mode)
    SETTING(auto_flags, "0", BEFORE_REQUEST, update_flags)
    SWITCH(auto_call_paths, "0", BEFORE_REQUEST)
    SWITCH(auto_sample_paths, "0", BEFORE_REQUEST)
    SETTING(auto_timeline_us, "0", BEFORE_REQUEST, update_microseconds)
    SETTING(auto_timeline_limit, "100000", BEFORE_REQUEST, update_count)
    SETTING(auto_min_ms, "0", BEFORE_REQUEST, update_milliseconds)
    SWITCH(auto_oom_only, "0", BEFORE_REQUEST)
    SETTING(auto_namespace, "xhprof", BEFORE_REQUEST, update_namespace)
    SETTING(output_limit, "1G", BEFORE_REQUEST, update_size)
    SWITCH(output_rotate, "0", BEFORE_REQUEST)
PHP_INI_END()
// clang-format on

void ini_register(int type, int module_number)
{
    (void)type;
    REGISTER_INI_ENTRIES();
}

void ini_unregister(int type, int module_number)
{
    (void)type;
    UNREGISTER_INI_ENTRIES();
}
