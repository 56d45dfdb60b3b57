/* What the web server says about the request. */
#pragma once

#include "buffer.h"

/* Whether the X-Xhprof-Token header or the xhprof_token cookie holds the token. The time taken does
 * not depend on how much of a guess is right. */
bool request_has_token(const char *token);

/* Appends JSON members, each followed by a comma: method, path, host and script, where known. */
void request_describe(struct buffer *json);
