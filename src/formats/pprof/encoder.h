/* What the two halves of the encoder share: encode.c, and encode_code.c for the code. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "profile/profile.h"
#include "src/formats/pprof/pprof.pb-c.h"

struct encoder {
    const struct profile *tree;
    Pprof__Profile message;
    struct string_table strings;
    struct buffer scratch;
    struct arena arena; /* holds all that the message points to */
};

#define NEW_ARRAY(encoder, type, count) \
    ((type *)arena_alloc(&(encoder)->arena, (count) * sizeof(type)))
#define KEEP(encoder, message) arena_copy(&(encoder)->arena, &(message), sizeof(message))

static inline int64_t encoder_string(struct encoder *encoder, struct str text)
{
    encoder->scratch.size = 0;
    text_append_utf8(&encoder->scratch, text);
    return string_table_intern(&encoder->strings, buffer_str(&encoder->scratch));
}

/* One of pprof's locations holds a function and all that is inlined into it, so it may stand for
 * several nodes. */
struct encoded_node {
    uint32_t location_id; /* of the location that ends at this node */
    uint32_t caller;      /* the node before that location; NO_ID at a root */
};

/* Adds the mappings, functions and locations. Returns an entry for each node that a sample's chain
 * of locations passes through, which lasts as long as the encoder. */
const struct encoded_node *encoder_add_code(struct encoder *encoder);
