/* The bytes of a file or of a block of memory, decompressed if they are gzipped. */
#pragma once

#include <zlib.h>

#include "base/buffer.h"
#include "base/error.h"

/* The struct must not be moved after the first read. */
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

/* Appends the next bytes. It appends none only at the end of the stream. */
struct error *byte_stream_read(struct byte_stream *stream, struct buffer *bytes) MUST_USE;
