/* The builtins that wait for a query or a URL, and where each of them has it. */
#pragma once

#include "php/values/secrets.h"

struct query_source;

/* NULL for any other function. */
const struct query_source *query_source_find(struct str function);

bool query_source_is_url(const struct query_source *source);

/* Appends the query or URL of the builtin whose frame is at `address`, or nothing if that is in
 * doubt. One that holds a secret is never verbatim. */
void query_source_read(const struct query_source *source, const struct value_reader *reader,
                       uint64_t address, const struct secrets *secrets, bool is_verbatim,
                       struct buffer *text);
