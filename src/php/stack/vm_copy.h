/* PHP's globals and its chain of frames, from one system call where that can be done.
 *
 * That call reads the pointer to the running frame, the frames, and both once more. The pointer
 * comes first because a copy of the frames takes their cache lines from the target, which then
 * lingers in places where it otherwise wouldn't. */
#pragma once

#include "php/build.h"
#include "php/read_cache.h"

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
    bool generator;
    bool delegating; /* a generator that waits in `yield from`, and so has no C frame */
};

/* The members of sapi_globals that are read. */
struct request_globals {
    uint64_t context, method, script, uri; /* pointers */
    double time;                           /* 0 until something in PHP asks for it */
};

/* All zeroes but the first three members is ready for use. */
struct vm_copy {
    const struct php_build *build;
    struct php_globals globals;
    struct read_cache *reads;

    bool in_request;
    struct request_globals request;
    uint64_t running_frame;
    VECTOR(struct vm_frame) frames; /* leaf first */
    /* Counts of frames from the leaf. */
    size_t changed; /* it, or a caller, was not the same in the second copy */
    size_t moving;  /* that, or it had returned by then */

    /* Private. */
    uint64_t running_later;
    bool twice;
    struct region {
        uint64_t start, end;
    } window, regions[RESTLESS_FRAMES + 1];
    size_t region_count;
    struct buffer copies;
};

void vm_copy_deinit(struct vm_copy *vm);

/* Begins the reads's pass, and sets the members up to `running_frame`. Fails if the memory
 * couldn't be read, or a moving stack wasn't where it was expected; the next try knows better. */
bool vm_copy_take(struct vm_copy *vm, bool may_move);

/* Sets the rest. Fails unless the chain leads to a root. */
bool vm_copy_walk(struct vm_copy *vm);

/* Reads again, to see whether the request is still the same one, and if `frame` isn't NULL, whether
 * that is still of the same function and caller. */
bool vm_copy_still_holds(const struct vm_copy *vm, const struct vm_frame *frame);

static inline bool request_globals_equal(const struct request_globals *a,
                                         const struct request_globals *b)
{
    return a->time == b->time && a->context == b->context && a->method == b->method &&
           a->script == b->script && a->uri == b->uri;
}
