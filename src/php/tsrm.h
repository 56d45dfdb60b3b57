/* Finds a thread's globals in a thread-safe PHP.
 *
 * PHP's resource manager, TSRM, gives each thread a record that leads to all its globals. The only
 * pointers to that record are thread-local, and none is exported. So the memory around the thread's
 * descriptor is searched for a pointer to a record that names this very thread. */
#pragma once

#include "symbols/address_space.h"

/* Where one thread's executor_globals and sapi_globals are. */
struct php_globals {
    uint64_t executor, sapi;
    /* Once freed, they may become another thread's. They are this one's while the word at
     * `owner_address` is `owner`. Both are 0 unless PHP is thread-safe. */
    uint64_t owner_address, owner;
};

enum { TSRM_MOST_SLOTS = 8 };

struct tsrm {
    struct memory *memory;
    int64_t executor_offset, sapi_offset; /* from a record */
    uint32_t executor_id;

    /* Private. Where threads keep the pointer, from their thread pointers. Some may be empty. */
    int64_t slots[TSRM_MOST_SLOTS];
    size_t slot_count;
};

/* False if this PHP doesn't export what is needed. */
bool tsrm_init(struct tsrm *tsrm, struct address_space *space, struct memory *memory);

/* The record of the thread with this pthread_t, or 0. `last` is the last result for this thread.
 * Once any thread's has been found, this takes one small read. */
uint64_t tsrm_find(struct tsrm *tsrm, uint64_t thread_pointer, uint64_t last);

struct php_globals tsrm_globals(const struct tsrm *tsrm, uint64_t record, uint64_t thread_pointer);

/* Each module's globals have an id, counted from 1. Gives 0 for an id that the record lacks. */
uint64_t tsrm_globals_by_id(const struct tsrm *tsrm, uint64_t record, uint32_t id);

/* The id in an exported variable such as "basic_globals_id", or 0. */
uint32_t tsrm_read_id(struct address_space *space, struct memory *memory, const char *name);
