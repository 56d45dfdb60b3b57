/* The bytes of a file, or of memory, with gzip undone. */
#pragma once

#include <zlib.h>

#include "base/buffer.h"
#include "base/error.h"

/* It must not move once it has been read from. */
struct source {
    int fd;             /* -1 for memory; not owned */
    struct str pending; /* taken from the file, and not yet passed on or inflated */
    struct buffer chunk;
    enum { SOURCE_UNREAD, SOURCE_PLAIN, SOURCE_GZIP } kind;

    z_stream inflater;
    bool inside_member;
    uint64_t packed_size, inflated_size;
};

static inline struct source source_of_file(int fd)
{
    return (struct source){.fd = fd};
}

static inline struct source source_of_bytes(struct str bytes)
{
    return (struct source){.fd = -1, .pending = bytes};
}

void source_deinit(struct source *source);

/* Appends some more bytes; none only at the end. */
struct error *source_read(struct source *source, struct buffer *bytes) MUST_USE;
