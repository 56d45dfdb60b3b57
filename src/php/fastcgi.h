/* The variables that a web server sent with a FastCGI request. */
#pragma once

#include "php/read_cache.h"

/* Appends the value of one from PHP's fcgi_request at `request`. Fails if it is absent, or if what
 * is there isn't laid out as expected. */
bool fastcgi_read_variable(struct read_cache *reads, uint64_t request, struct str name,
                           size_t limit, struct buffer *value);
