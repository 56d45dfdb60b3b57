#include "base/error.h"

#include <string.h>

/* The caller's own `format, ...` as a new string. */
#define FORMAT_ARGUMENTS(format)                    \
    ({                                              \
        va_list arguments;                          \
        va_start(arguments, format);                \
        char *text = xvasprintf(format, arguments); \
        va_end(arguments);                          \
        text;                                       \
    })

static struct error *adopt_message(int code, char *message)
{
    struct error *error = xmalloc(sizeof *error);
    *error = (struct error){.code = code, .message = message};
    return error;
}

static void prepend(struct error *error, char *context)
{
    char *message = xasprintf("%s: %s", context, error->message);
    free(context);
    free(error->message);
    error->message = message;
}

struct error *error_new(const char *format, ...)
{
    return adopt_message(0, FORMAT_ARGUMENTS(format));
}

struct error *error_coded(int code, const char *format, ...)
{
    return adopt_message(code, FORMAT_ARGUMENTS(format));
}

struct error *error_errno(int code, const char *format, ...)
{
    struct error *error = adopt_message(code, xstrdup(strerror(code)));
    prepend(error, FORMAT_ARGUMENTS(format));
    return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
    if (error)
        prepend(error, FORMAT_ARGUMENTS(format));
    return error;
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    if (!warnings)
        return;
    char *message = FORMAT_ARGUMENTS(format);
    warnings->emit(warnings, message);
    free(message);
}
