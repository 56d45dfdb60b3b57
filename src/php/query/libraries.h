/* Finds text in the structs of libcurl and SQLite, and of PHP's extensions for them. None of those
 * is in an installed header, and they change between versions. So these functions search for a
 * pattern, and fail unless other members confirm what they find. */
#pragma once

#include "php/values/reader.h"

enum { MOST_TRANSFERS = 32 };

/* Appends the URL that a CurlHandle is fetching; after a redirect, the new one. */
bool curl_read_url(const struct value_reader *reader, uint64_t object, struct buffer *url);

/* Lists the first CurlHandles in a CurlMultiHandle, and returns how many. */
size_t curl_list_transfers(const struct value_reader *reader, uint64_t object,
                           uint64_t handles[MOST_TRANSFERS]);

/* Appends the SQL of a SQLite3Stmt, or of the statement behind a SQLite3Result. */
bool sqlite_read_sql(const struct value_reader *reader, uint64_t object, size_t limit,
                     struct buffer *sql);
