/* A `value_reader` that reads each block of the target's memory only once. */
#pragma once

#include "php/read_cache.h"
#include "php/values/reader.h"

/* It points into itself, so it may not be moved. */
struct cached_reader {
    struct value_reader reader;

    /* Private. */
    struct memory memory;
    struct read_cache reads;
};

void cached_reader_init(struct cached_reader *cached, struct memory *memory,
                        const struct php_layout *layout);
void cached_reader_deinit(struct cached_reader *cached);
