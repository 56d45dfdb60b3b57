/* Errors are values. A function that can fail returns NULL on success, or an error that the
 * caller owns, and must pass on or free. */
#pragma once

#include "base/alloc.h"

struct error {
    int code;      /* an errno value for callers that act on the cause; 0 when none fits */
    char *message; /* one line, with no final full stop: the thing, the cause, the way out */
};

#define MUST_USE __attribute__((warn_unused_result))
#define MAKES_ERROR __attribute__((warn_unused_result, returns_nonnull))

struct error *error_new(const char *format, ...) PRINTF_LIKE(1) MAKES_ERROR;

/* Like `error_new`, with a code. */
struct error *error_coded(int code, const char *format, ...) PRINTF_LIKE(2) MAKES_ERROR;

/* "<format>: <the system's words for `code`>". */
struct error *error_errno(int code, const char *format, ...) PRINTF_LIKE(2) MAKES_ERROR;

/* Puts "<format>: " before the message, and returns `error`. NULL passes through. */
struct error *error_context(struct error *error, const char *format, ...) PRINTF_LIKE(2) MUST_USE;

/* NULL is allowed. */
void error_free(struct error *error);

/* How code below cli/ tells the user of a problem that doesn't stop the work. */
struct warnings {
    void (*emit)(struct warnings *warnings, const char *message);
};

/* With NULL for `warnings`, the message is dropped. */
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
