/* Calls of PHP's builtin functions that bypass the observer API.
 *
 * On PHP 8.0 and 8.1 that API does not report builtins at all. There, the handler of each builtin
 * is replaced with a wrapper. Hooking zend_execute_internal would not do: JIT code bypasses it. */
#pragma once

#include "base/compat.h"

/* Read it only through the functions below, which are inline because every call goes by them. */
extern struct wrapped_builtins {
    zif_handler wrapper;
    /* A wrapped builtin has a number from 1 to `count`, in its reserved[resource]. The copies that
     * PHP makes for closures and subclasses inherit that number. */
    int resource;
    size_t count;
    zif_handler *originals;
} wrapped_builtins __attribute__((visibility("hidden")));

/* A builtin by its lower-case name, or NULL. `class_name` is NULL for a function. */
zend_function *builtins_find(const char *class_name, const char *name);

/* Calls `visit` with every builtin function and method. */
void builtins_visit(void (*visit)(zend_function *builtin, void *context), void *context);

typedef bool builtin_filter(const zend_function *builtin);

/* Makes `wrapper` the handler of each builtin that is wanted, or of all if the filter is NULL. Call
 * once, when every module has started. Fails if other extensions have taken all the room that PHP
 * reserves for them in a function. */
bool builtins_wrap(zif_handler wrapper, builtin_filter *is_wanted);
void builtins_shutdown(void);

/* Calls a builtin function in such a way that neither an observer nor the wrapper sees the call. */
void builtins_call_unobserved(zend_function *builtin, const zval *arguments, uint32_t count,
                              zval *result);

/* The highest number that a wrapped builtin has. */
static inline size_t builtins_count(void)
{
    return wrapped_builtins.count;
}

static inline bool builtin_is_wrapped(const zend_function *builtin)
{
    return builtin->internal_function.handler == wrapped_builtins.wrapper;
}

static inline size_t builtin_number(const zend_function *wrapped)
{
    return (size_t)wrapped->internal_function.reserved[wrapped_builtins.resource];
}

static inline zif_handler builtin_original(const zend_function *wrapped)
{
    return wrapped_builtins.originals[builtin_number(wrapped)];
}
