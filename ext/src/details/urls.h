/* The URLs that calls of curl and of the stream functions fetch. Each function appends to `name`,
 * as written if `is_verbatim` and else redacted, and returns false if there is no URL. */
#pragma once

#include "base/buffer.h"

/* Only for the web and FTP: a local file's path is no URL, and a data: URL is all data. */
bool urls_append_stream(struct buffer *name, const zval *path, bool is_verbatim);

/* For a CurlHandle, its URL. For a CurlMultiHandle, the first few distinct URLs of the handles in
 * it, with ", " between them. `handle` may be NULL. */
bool urls_append_curl(struct buffer *name, const zval *handle, bool is_verbatim);
