/* A snapshot of a heap as a profile, and the holders that are worth naming in it.
 *
 * The tree is that of the dominators: a node keeps alive all that is below it. Its function's name
 * is a whole path, such as "$bus->listeners[*]". The samples add up to the memory in use. */
#pragma once

#include "profile/profile.h"

#define METRIC_HELD STR("held")
#define METRIC_VALUES STR("values") /* how many strings, arrays, objects and resources */

#define LABEL_CLASS STR("class")
#define LABEL_TYPE STR("type") /* of a value that is no object */
#define LABEL_SHARED_WITH STR("shared_with")

#define HOLDER_ENGINE STR("(PHP itself)")
#define HOLDER_GARBAGE STR("(garbage cycles)")
#define HOLDER_UNKNOWN STR("(holder not found)")
#define HOLDER_UNEXPLAINED STR("(unexplained)")
#define HOLDER_SMALL STR("(small values)")
#define HOLDER_REPEATS STR("->...") /* follows the link of a list or a tree */

/* Whether it is one of the roots above, or another that is no variable. */
static inline bool holder_is_special(struct str path)
{
    return str_starts_with(path, STR("("));
}

/* In a comparison, `bytes` and `count` are the growth. */
struct holder {
    struct str path;
    struct str shared_with; /* another path that keeps it alive; usually empty */
    struct str type;        /* the class or type that has most of its own bytes; may be empty */
    int64_t bytes, count;
};

typedef VECTOR(struct holder) holder_list;

/* The lists are sorted by bytes, and no holder is a part of another. Strings are the profile's. */
struct holders {
    int64_t used, explained, garbage;
    holder_list program, engine;
    holder_list classes; /* by `path`; `bytes` are the objects' own */
};

bool profile_is_heap(const struct profile *profile);

/* With `before`, which may be NULL, all figures are the growth since then. */
void holders_find(const struct profile *heap, const struct profile *before,
                  struct holders *holders);
void holders_deinit(struct holders *holders);
