/* The map's keys are the taken milliseconds. Each says how many from it on are known to be taken
 * too, which spares a folder of copies the walk past all of them. */
#include "push/taken_times.h"

#include <sys/xattr.h>

#include "base/clock.h"

#define ATTRIBUTE "user.xhstack.pushed"

enum {
    MOST_REMEMBERED = 1 << 20,
    MOST_LOADED = MOST_REMEMBERED / 2,
    MOST_SAVED_SPANS = 200, /* ext4 has 4 KiB for all of a folder's attributes */
};

struct span {
    uint64_t last_ms, length;
};

int64_t taken_times_take(struct id_map *taken, int64_t wanted_ns)
{
    if (taken->count >= MOST_REMEMBERED)
        id_map_deinit(taken);
    uint64_t wanted = (uint64_t)(wanted_ns / NS_PER_MS);
    uint32_t shift = 0;
    for (uint32_t run; (run = id_map_get(taken, wanted + shift)) != NO_ID;)
        shift += run;
    id_map_set(taken, wanted + shift, 1);
    id_map_set(taken, wanted, shift + 1);
    return (int64_t)((uint64_t)wanted_ns + (uint64_t)shift * NS_PER_MS);
}

void taken_times_load(struct id_map *taken, int folder)
{
    struct span spans[MOST_SAVED_SPANS];
    ssize_t size = fgetxattr(folder, ATTRIBUTE, spans, sizeof spans);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *spans; i++)
        for (uint32_t back = 0; back < spans[i].length && taken->count < MOST_LOADED; back++)
            id_map_intern(taken, spans[i].last_ms - back, back + 1);
}

static int compare_latest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

void taken_times_save(const struct id_map *taken, int folder)
{
    VECTOR(uint64_t) ends = {0};
    for (size_t i = 0; i < taken->capacity; i++)
        if (taken->slots[i].id != NO_ID && id_map_get(taken, taken->slots[i].key + 1) == NO_ID)
            vector_push(&ends, taken->slots[i].key);
    vector_sort(&ends, compare_latest_first);

    struct span spans[MOST_SAVED_SPANS];
    size_t count = 0;
    for (; count < ends.count && count < MOST_SAVED_SPANS; count++) {
        struct span *span = &spans[count];
        *span = (struct span){ends.items[count], 1};
        while (id_map_get(taken, span->last_ms - span->length) != NO_ID)
            span->length++;
    }
    if (count)
        fsetxattr(folder, ATTRIBUTE, spans, count * sizeof *spans, 0);
    vector_deinit(&ends);
}
