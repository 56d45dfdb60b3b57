/* A compressor for the DEFLATE format (RFC 1951). It is here because PHP's headers give no access
 * to zlib, and PHP's own gzdeflate() works in a heap that a dying request may have used up. */
#pragma once

#include "base/buffer.h"

/* Appends the compressed bytes to `out`. `length` must be below 4 GB. */
void deflate_bytes(struct buffer *out, const char *bytes, size_t length);
