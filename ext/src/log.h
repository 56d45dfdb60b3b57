#pragma once

/* Writes to PHP's error log. Unlike a warning, that calls no handler of the program's and adds
 * nothing to a response, so it is safe at any moment. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
