/* Copies PHP's globals and its chain of frames, with one system call where possible.
 *
 * That call reads the pointer to the running frame, then the frames, then both again to see what
 * moved. The pointer comes first to avoid a bias: copying the frames takes their cache lines away
 * from the target, which makes it stall in places where it otherwise wouldn't. */
#pragma once

#include "php/build.h"
#include "php/php.h"
#include "php/read_cache.h"
#include "process/copy_plan.h"

/* Frames this near the running one may come and go while they are read. */
enum { VOLATILE_FRAMES = 8 };

/* A zend_execute_data. */
struct vm_frame {
    uint64_t address;
    uint64_t function; /* 0 in the engine's placeholders */
    uint64_t op;       /* the last saved instruction; the running function seldom saves it */
    uint64_t caller;
    uint64_t cache;
    bool entered_from_c;
    bool generator;
    bool delegating; /* a generator that waits in `yield from`, and so has no C frame */
};

/* The members of sapi_globals that are read. */
struct request_globals {
    uint64_t context, method, script, uri; /* pointers */
    double time;                           /* 0 until something in PHP asks for it */
};

/* Set the first three members, and leave the rest zero. */
struct vm_copy {
    const struct php_build *build;
    struct php_globals globals;
    struct read_cache *reads;

    bool in_request;
    struct request_globals request;
    struct php_memory memory;
    uint64_t running_frame;
    VECTOR(struct vm_frame) frames; /* leaf first */
    /* How many frames, counted from the leaf, are affected by movement during the copy. */
    size_t changed; /* the frame, or one of its callers, differs in the second copy */
    size_t moving;  /* the frame is among the changed ones, or had returned by then */

    /* Private. */
    uint64_t heap;
    unsigned heap_searches; /* since the last that succeeded */
    uint64_t running_later;
    bool twice;
    /* The frames that the last walk met first, which under `yield from` are not the innermost. */
    uint64_t first_visits[VOLATILE_FRAMES];
    size_t first_visit_count;
    struct region {
        uint64_t start, end;
    } window, regions[VOLATILE_FRAMES + 1];
    size_t region_count;
    struct buffer copies;
};

void vm_copy_deinit(struct vm_copy *vm);

/* Looks for the memory manager's heap, whose figures each later copy includes. There is none before
 * the first request. It does nothing once it has succeeded, or failed a few times. */
void vm_copy_find_heap(struct vm_copy *vm);

/* Copies the memory, which starts a pass of the read cache, and sets `in_request`, `request`,
 * `memory` and `running_frame`. Fails if the memory couldn't be read or is another thread's by now,
 * or if a running thread's stack wasn't in the place that was copied. The next try then copies the
 * right place. */
bool vm_copy_take(struct vm_copy *vm, bool may_move);

/* Follows the chain of frames, and sets `frames`, `changed` and `moving`. Fails unless the chain
 * leads to a root. */
bool vm_copy_walk(struct vm_copy *vm);

/* Reads the target again, and returns whether the request is still the same. If `frame` isn't NULL,
 * it must also still have the same function and caller. */
bool vm_copy_is_current(const struct vm_copy *vm, const struct vm_frame *frame);

/* All that the functions above would read of a thread that stands still. */
void vm_copy_plan(const struct vm_copy *vm, struct copy_plan *plan);

static inline bool request_globals_equal(const struct request_globals *a,
                                         const struct request_globals *b)
{
    return a->time == b->time && a->context == b->context && a->method == b->method &&
           a->script == b->script && a->uri == b->uri;
}

/* Whether a request is under way now, and since when. It leaves the last copy as it is. */
enum php_state vm_copy_glance(const struct vm_copy *vm, int64_t *start_ns);
