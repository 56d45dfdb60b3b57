#include "base/log.h"

#include "base/compat.h"

void log_line(const char *format, ...)
{
    char line[1024] = "xhprof: ";
    size_t used = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - used, format, arguments);
    va_end(arguments);
    php_log_err(line);
}
