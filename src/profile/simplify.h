/* Showing less detail: a call tree with some of its frames merged, and all of its samples. */
#pragma once

#include "profile/owners.h"

/* All zeroes changes nothing. */
struct simplification {
    bool fold_libc;     /* drop the frames of libc's that libc itself called */
    bool fold_builtins; /* drop the builtins and native frames that PHP's code called */
    /* Put each function's owner in its place, with one frame for a run of calls within it. */
    enum grouping grouping;
    enum charge charge;
    /* Name a file by its base name, with the path as its place. Then it is still matched with the
     * same file in another profile when the two were deployed in different folders. */
    bool to_compare;
};

static inline bool simplifies(struct simplification how)
{
    return how.fold_libc || how.fold_builtins || how.grouping != BY_FUNCTION;
}

/* Initialises `result`, also on failure. */
struct error *tree_simplify(const struct profile *tree, struct simplification how,
                            struct profile *result) MUST_USE;

/* For each node, whether `how` drops it in favour of its caller. `grouping` is ignored. Release the
 * result with free(). */
bool *tree_find_folded(const struct profile *tree, struct simplification how);
