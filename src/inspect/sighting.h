/* One thread's stack at one instant, from any source, and its names. */
#pragma once

#include "inspect/inspect.h"
#include "process/probe.h"

typedef VECTOR(struct frame) frame_list;

/* All zeroes is ready to be filled, again and again. */
struct sighting {
    struct address_space *space;
    struct native_stack native;
    struct php_reader *php; /* NULL for a thread without PHP, or if its stack was unreadable */
    struct php_stack php_stack;
    bool php_failed;
    const char *cut_reason; /* NULL for a whole stack */

    bool running;
    struct blocked_call call;
    uint64_t thread_pointer; /* 0 if unknown */
    bool settled;            /* it was blocked, and this stack stands as long as `activity` does */
    struct activity activity;

    frame_list frames; /* from `sighting_name`: leaf first, borrowed until the next look */
    mixed_stack mixed;
};

void sighting_deinit(struct sighting *sighting);

/* Empties it for a stack in `space`. */
void sighting_reset(struct sighting *sighting, struct address_space *space);

/* Takes in how unwinding into `native` ended. */
void sighting_note_end(struct sighting *sighting);

/* Takes in the PHP stack of the same instant. */
void sighting_add_php(struct sighting *sighting, struct php_reader *php,
                      const struct php_stack *stack);

/* Fills `frames`. It may open files, so no thread should be stopped. */
void sighting_name(struct sighting *sighting, const struct inspect_options *options);
