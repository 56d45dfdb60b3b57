/* A growing array of any type. All zeroes is empty. Growth moves the items.
 * The macros evaluate `vector` more than once. */
#pragma once

#include <stddef.h>

#include "base/alloc.h"

#define VECTOR(type)             \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

/* Makes room for `wanted` items in all. */
#define vector_reserve(vector, wanted)                                                            \
    ((void)((wanted) > (vector)->capacity                                                         \
                ? (vector)->items = vector_grow((vector)->items, sizeof *(vector)->items, wanted, \
                                                &(vector)->capacity)                              \
                : NULL))

/* The item is evaluated first, so it may come from the vector itself. */
#define vector_push(vector, ...)                              \
    do {                                                      \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        vector_reserve(vector, (vector)->count + 1);          \
        (vector)->items[(vector)->count++] = pushed_;         \
    } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. The body must not add any. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define vector_each(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         (vector)->count && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_sort(vector, compare)                                                 \
    ((vector)->count > 1                                                             \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
         : (void)0)

/* In a vector that is sorted by `member`, how many items have one that is at most `key`. */
#define vector_count_up_to(vector, member, key)           \
    ({                                                    \
        size_t low_ = 0, high_ = (vector)->count;         \
        while (low_ < high_) {                            \
            size_t middle_ = low_ + (high_ - low_) / 2;   \
            if ((vector)->items[middle_].member <= (key)) \
                low_ = middle_ + 1;                       \
            else                                          \
                high_ = middle_;                          \
        }                                                 \
        low_;                                             \
    })

#define vector_deinit(vector)                       \
    (free((vector)->items), (vector)->items = NULL, \
     (void)((vector)->count = (vector)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *vector_grow(void *items, size_t item_size, size_t wanted, size_t *capacity)
{
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = wanted > doubled ? wanted : doubled;
    return xreallocarray(items, *capacity, item_size);
}
