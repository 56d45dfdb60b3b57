#pragma once

#include <string.h>

/* The last `count` parts of a path, or all of it if it has no more. */
static inline const char *path_tail(const char *path, int count)
{
    for (const char *at = path + strlen(path); at > path; at--) {
        if (at[-1] == '/' && --count == 0)
            return at;
    }
    return path;
}
