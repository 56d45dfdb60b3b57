/* From what the symbols say of an address to a profile's function and location. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"
#include "symbols/address_space.h"

/* One of the frames at an address. */
struct native_location {
    struct str name;
    const struct source_frame *source;
    bool inlined;
    uint32_t module;
    uint64_t offset;
    uint64_t function_offset; /* of the function that the others are inlined into */
};

/* The path that a location gets for this file, which lives in `path`. Each unit of a program spells
 * a header's path in its own way, and all must come to one. */
struct str native_source_path(struct str folder, struct str file, struct buffer *path);

/* Returns the location's index. */
uint32_t native_location_add(struct profile *profile, const struct native_location *native);
