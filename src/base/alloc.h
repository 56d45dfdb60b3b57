/* Allocation that never returns NULL.
 *
 * Running out of memory ends the program, through the handler given to `alloc_on_exhaustion`. That
 * is safe for a traced process, because the kernel lets it go on when its tracer exits, and it
 * spares every caller an error path. Check any size that comes from a file or a target before
 * passing it here. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* `handler` must not return. Without one, exhaustion aborts. */
void alloc_on_exhaustion(void (*handler)(void));

/* Release the results with free(). */
void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) VPRINTF_LIKE(1)
    __attribute__((returns_nonnull));
