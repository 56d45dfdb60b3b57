/* From what the symbols say of an address to a profile's function and location. */
#pragma once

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

/* Returns the location's index. */
uint32_t native_location_add(struct profile *profile, const struct native_location *native);
