/* Showing less detail: a call tree with some of its frames merged, and all of its samples. */
#pragma once

#include "profile/owners.h"

/* All zeroes changes nothing. */
struct simplification {
    bool fold_libc; /* drop the frames of libc's that libc itself called */
    /* Put each function's owner in its place, with one frame for a run of calls within it. */
    enum grouping grouping;
    enum charge charge;
    /* Name a file by its base name, with the path as its place. Then it is still matched with the
     * same file in another profile when the two were deployed in different folders. */
    bool to_compare;
};

static inline bool simplifies(struct simplification how)
{
    return how.fold_libc || how.grouping != BY_FUNCTION;
}

/* Initialises `result`, also on failure. */
struct error *tree_simplify(const struct profile *tree, struct simplification how,
                            struct profile *result) MUST_USE;

/* Whether the function is in the C library or the dynamic loader. */
bool function_is_in_libc(const struct profile *profile, uint32_t function);
