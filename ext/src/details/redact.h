/* Takes the values out of queries and URLs, so that profiles leak no data, and queries that differ
 * only in their values get one name. Each function appends its result to `out`. */
#pragma once

#include "base/buffer.h"
#include "details/sql_lexer.h"

/* Literals and placeholders become `?`. A list of them after IN or ARRAY becomes a single `?`, and
 * a row after VALUES that repeats the one before is dropped. Comments are dropped too, and each
 * stretch of white space becomes one space. */
void redact_sql(struct buffer *out, const char *sql, size_t length, enum dialect dialect);

/* The user, the password and the fragment are dropped, and query values become `?`. */
void redact_url(struct buffer *out, const char *url, size_t length);
