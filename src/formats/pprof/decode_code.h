/* Reading pprof's mappings, functions and locations: the part of decode.c that is about code. */
#pragma once

#include "profile/profile.h"
#include "src/formats/pprof/pprof.pb-c.h"

/* Start with `{.message = …, .profile = …}`. */
struct code_decoder {
    const Pprof__Profile *message;
    struct profile *profile;
    bool string_is_missing;

    /* Private. */
    bool lines_are_declarations, merges_namesakes;
    struct id_map mappings_by_id, functions_by_id, locations_by_id;
    struct id_map functions_read; /* by the indexes of a function and a mapping */
    VECTOR(struct mapped_code) mappings;
    VECTOR(size_t) starts; /* of each location in `frames`, and then the end of the last */
    location_chain frames;
};

void code_decoder_deinit(struct code_decoder *code);

/* Gives the empty string for an index past the table's end, and sets `string_is_missing`. */
struct str code_decoder_string(struct code_decoder *code, int64_t index);

/* Adds all that the locations refer to to the profile. */
struct error *code_decoder_read(struct code_decoder *code) MUST_USE;

/* Adds the frames of the location with this id to a stack, outermost first. */
struct error *code_decoder_push(const struct code_decoder *code, uint64_t id,
                                location_chain *stack) MUST_USE;
