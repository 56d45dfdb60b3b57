#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void alloc_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static void *or_give_up(void *memory)
{
    if (memory)
        return memory;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *xmalloc(size_t size)
{
    return or_give_up(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return or_give_up(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    return or_give_up(reallocarray(items, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return or_give_up(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return or_give_up(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
