/* The variables that a web server sent with a FastCGI request. */
#pragma once

#include "php/read_cache.h"

/* Appends a variable's value, from PHP's fcgi_request at `request`. Fails if the variable is
 * absent, or if the memory there isn't laid out as expected. */
bool fastcgi_read_variable(struct read_cache *reads, uint64_t request, struct str name,
                           size_t limit, struct buffer *value);
