/* What the web server says about the request. */
#pragma once

#include "base/compat.h"

/* Whether the X-Xhprof-Token header or the xhprof_token cookie holds the token. The time taken does
 * not depend on how much of a guess is right. */
bool request_has_token(const char *token);

/* What the X-Xhprof-Mode header or the xhprof_mode cookie holds, or NULL. */
const char *request_wanted_mode(void);

/* Adds the X-Xhprof-Run header to the response, unless it is too late for that. */
void request_announce_run(const char *id);

/* A CGI variable such as REQUEST_URI, or NULL. */
const char *request_variable(const char *name);
