/* The encodings that saved runs need, written here so that the extension needs no library. Each
 * function appends its result to `out`. */
#pragma once

#include "base/buffer.h"
#include "profile/functions.h"

/* Bytes that are not UTF-8 become U+FFFD. */
void encode_utf8(struct buffer *out, const char *bytes, size_t length);
/* A JSON string, with the quotes around it. */
void encode_json_string(struct buffer *out, const char *bytes, size_t length);
/* A gzip file. `length` must be below 4 GB. */
void encode_gzip(struct buffer *out, const char *bytes, size_t length);

/* Seven bits a byte, the lowest first, as in Protocol Buffers. */
void encode_varint(struct buffer *out, uint64_t value);

/* Puts a function's name in the empty `label`. Viewers merge functions by name, so `{closure}`
 * becomes `{closure} dir/file.php:12`, and the second closure on that line gets ` (2)` after that.
 * `uses_by_label` counts them, and starts empty for each file. */
void encode_label(struct buffer *label, const struct function *function, HashTable *uses_by_label);
