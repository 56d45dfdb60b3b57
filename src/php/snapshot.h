/* PHP's globals and its chain of frames, from one system call where that can be done.
 *
 * The pointer to the running frame is read between two copies of the frames. One that is the same
 * in both, as are all its callers, was there when the pointer was read. */
#pragma once

#include "php/build.h"
#include "php/peek.h"

/* Frames this near the running one may come and go while they are read. */
enum { RESTLESS_FRAMES = 8 };

/* A zend_execute_data. */
struct vm_frame {
    uint64_t address;
    uint64_t function; /* 0 in the engine's placeholders */
    uint64_t op;       /* as last saved, which the running function seldom does */
    uint64_t caller;
    uint64_t cache;
    bool entered_from_c;
    bool delegating; /* a generator that waits in `yield from`, and so has no C frame */
};

/* The members of sapi_globals that are read. */
struct request_globals {
    uint64_t context, method, script, uri; /* pointers */
    double time;                           /* 0 until something in PHP asks for it */
};

/* All zeroes but the first two members is ready for use. */
struct vm_snapshot {
    const struct php_build *build;
    struct peeker *peeker;

    bool in_request;
    struct request_globals request;
    VECTOR(struct vm_frame) frames; /* leaf first */
    size_t moving;                  /* how many of the first are not known to have stood still */

    /* Private. */
    uint64_t running_frame;
    bool twice;
    struct region {
        uint64_t start, end;
    } window, regions[RESTLESS_FRAMES + 1];
    size_t region_count;
    struct buffer copies;
};

void vm_snapshot_deinit(struct vm_snapshot *snapshot);

/* Begins the peeker's pass, and sets `in_request` and `request`. Fails if the memory couldn't be
 * read, or a moving stack wasn't where it was expected; the next try knows better. */
bool vm_snapshot_take(struct vm_snapshot *snapshot, bool may_move);

/* Sets `frames` and `moving`. Fails unless the chain leads to a root. */
bool vm_snapshot_walk(struct vm_snapshot *snapshot);

/* Reads again, to see whether the request is still the same one, and if `frame` isn't NULL, whether
 * that is still of the same function and caller. */
bool vm_snapshot_still_holds(const struct vm_snapshot *snapshot, const struct vm_frame *frame);

static inline bool request_globals_equal(const struct request_globals *a,
                                         const struct request_globals *b)
{
    return a->time == b->time && a->context == b->context && a->method == b->method &&
           a->script == b->script && a->uri == b->uri;
}
