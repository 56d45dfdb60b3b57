/* The encodings that saved runs need, written here so that the extension needs no library. Each
 * function appends its result to `out`. */
#pragma once

#include "base/buffer.h"

/* Bytes that are not UTF-8 become U+FFFD. */
void encode_utf8(struct buffer *out, const char *bytes, size_t length);
/* A JSON string, with the quotes around it. */
void encode_json_string(struct buffer *out, const char *bytes, size_t length);
/* A gzip file. `length` must be below 4 GB. */
void encode_gzip(struct buffer *out, const char *bytes, size_t length);
