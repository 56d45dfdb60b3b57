#pragma once

#include <stdint.h>

typedef void file_visitor(const char *name, int64_t size, void *context);

/* Calls `visit` for each regular file in the open folder. Returns 0, or an error number. */
int listing_visit(int folder, file_visitor *visit, void *context);
