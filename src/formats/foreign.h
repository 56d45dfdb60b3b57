/* Files that people mistake for a profile that xhstack reads. */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* If `start` begins such a file, the error names it and the way to convert it; otherwise NULL. Ask
 * before any reader, since the text in these files can look like stacks. */
struct error *refuse_foreign_format(struct str start) MUST_USE;
