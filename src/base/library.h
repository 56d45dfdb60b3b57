/* Shared libraries that are loaded when they are first needed. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct library_function {
    const char *name;
    void *pointer; /* to the function pointer that is to be set */
};

/* Loads `file`, and sets every pointer. The error says why not, and names `package` if installing
 * that would help. The static build always fails. */
struct error *library_load(const char *file, const char *package,
                           const struct library_function *functions, size_t count) MUST_USE;
