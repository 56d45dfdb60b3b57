/* Takes the values out of queries and URLs, so that they leak nothing and equal ones merge.
 * Each function appends. */
#pragma once

#include "base/buffer.h"
#include "details/sql_lexer.h"

/* Literals and placeholders become `?`, lists of them are folded, comments are dropped, and white
 * space becomes one blank. */
void redact_sql(struct buffer *out, const char *sql, size_t length, enum dialect dialect);

/* The user, the password and the fragment are dropped, and query values become `?`. */
void redact_url(struct buffer *out, const char *url, size_t length);
