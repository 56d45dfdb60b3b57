/* Writes JSON to a stream as it is produced, on one line. Start with `{.stream = …}`. The caller
 * finds write errors by checking the stream. */
#pragma once

#include <stdio.h>

#include "base/str.h"

struct json_writer {
    FILE *stream;
    bool needs_comma;
};

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void jw_open(struct json_writer *writer, char bracket);
void jw_close(struct json_writer *writer, char bracket);

/* Each returns `writer`, for the value: `jw_int(jw_key(writer, "pid"), pid)`. */
struct json_writer *jw_key(struct json_writer *writer, const char *key);
struct json_writer *jw_key_str(struct json_writer *writer, struct str key);

/* Bytes that aren't UTF-8 become the text "\xNN". No control character is written raw. */
void jw_string(struct json_writer *writer, struct str text);
void jw_int(struct json_writer *writer, int64_t number);
/* Infinity and NaN are written as null. */
void jw_double(struct json_writer *writer, double number);
void jw_bool(struct json_writer *writer, bool value);
void jw_null(struct json_writer *writer);

/* A member that is left out when its text is empty. */
void jw_optional(struct json_writer *writer, const char *key, struct str text);
