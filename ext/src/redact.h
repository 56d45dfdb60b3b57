/* Takes the values out of queries and URLs, so that they leak nothing and equal ones merge.
 * Each function appends. */
#pragma once

#include "buffer.h"

/* Dialects disagree on where a literal ends. */
enum dialect { DIALECT_SQLITE, DIALECT_MYSQL, DIALECT_POSTGRES };

/* Literals and placeholders become `?`, lists of them are folded, comments are dropped, and white
 * space becomes one blank. */
void redact_sql(struct buffer *out, const char *sql, size_t length, enum dialect dialect);

/* The user, the password and the fragment are dropped, and query values become `?`. */
void redact_url(struct buffer *out, const char *url, size_t length);
