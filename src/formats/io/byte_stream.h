/* The bytes of a file, or of memory, with gzip undone. */
#pragma once

#include <zlib.h>

#include "base/buffer.h"
#include "base/error.h"

/* It must not move once it has been read from. */
struct byte_stream {
    int fd;             /* -1 for memory; not owned */
    struct str pending; /* taken from the file, and not yet passed on or inflated */
    struct buffer chunk;
    enum { STREAM_UNREAD, STREAM_PLAIN, STREAM_GZIP } kind;

    z_stream inflater;
    bool inside_member;
    uint64_t packed_size, inflated_size;
};

static inline struct byte_stream byte_stream_of_file(int fd)
{
    return (struct byte_stream){.fd = fd};
}

static inline struct byte_stream byte_stream_of_bytes(struct str bytes)
{
    return (struct byte_stream){.fd = -1, .pending = bytes};
}

void byte_stream_deinit(struct byte_stream *stream);

/* Appends some more bytes; none only at the end. */
struct error *byte_stream_read(struct byte_stream *stream, struct buffer *bytes) MUST_USE;
