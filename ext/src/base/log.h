#pragma once

/* Writes to PHP's error log. Unlike a warning, that runs none of the program's error handlers and
 * adds nothing to a response, so it is safe at any moment. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* How a caller wants problems reported: in the log, or as a PHP warning. */
typedef void warn_function(const char *format, ...) __attribute__((format(printf, 1, 2)));
