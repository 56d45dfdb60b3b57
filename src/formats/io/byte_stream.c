#include "formats/io/byte_stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/io/limits.h"

enum { CHUNK_SIZE = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

#define GZIP_MAGIC STR("\x1f\x8b")

void byte_stream_deinit(struct byte_stream *stream)
{
    if (stream->kind == STREAM_GZIP)
        inflateEnd(&stream->inflater);
    buffer_deinit(&stream->chunk);
}

static struct error *read_file(int fd, size_t most, struct buffer *bytes)
{
    ssize_t size = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, buffer_reserve(bytes, most), most));
    if (size < 0)
        return error_errno(errno, "cannot be read");
    bytes->size += (size_t)size;
    return NULL;
}

static struct error *find_kind(struct byte_stream *stream)
{
    /* A pipe may give even the magic number in pieces. */
    for (size_t i = 0; stream->fd >= 0 && i < GZIP_MAGIC.size; i++) {
        struct error *error = read_file(stream->fd, 1, &stream->chunk);
        stream->pending = buffer_str(&stream->chunk);
        if (error)
            return error;
    }
    stream->kind = str_starts_with(stream->pending, GZIP_MAGIC) ? STREAM_GZIP : STREAM_PLAIN;
    if (stream->kind == STREAM_GZIP && inflateInit2(&stream->inflater, GZIP_WINDOW_BITS) != Z_OK)
        return error_errno(ENOMEM, "cannot be inflated");
    return NULL;
}

static struct error *read_plain(struct byte_stream *stream, struct buffer *bytes)
{
    if (stream->pending.size == 0)
        return read_file(stream->fd, CHUNK_SIZE, bytes);
    buffer_append(bytes, str_take(stream->pending, CHUNK_SIZE));
    stream->pending = str_drop(stream->pending, CHUNK_SIZE);
    return NULL;
}

static struct error *inflate_pending(struct byte_stream *stream, struct buffer *bytes)
{
    z_stream *inflater = &stream->inflater;
    struct str packed = str_take(stream->pending, CHUNK_SIZE);
    inflater->next_in = (Bytef *)packed.data;
    inflater->avail_in = (uInt)packed.size;
    inflater->next_out = (Bytef *)buffer_reserve(bytes, CHUNK_SIZE);
    inflater->avail_out = CHUNK_SIZE;
    int status = inflate(inflater, Z_NO_FLUSH);

    stream->pending = str_drop(stream->pending, packed.size - inflater->avail_in);
    stream->packed_size += packed.size - inflater->avail_in;
    stream->inflated_size += CHUNK_SIZE - inflater->avail_out;
    bytes->size += CHUNK_SIZE - inflater->avail_out;

    if (status == Z_BUF_ERROR)
        return error_new("cut off at byte %" PRIu64
                         " of its gzip data; was it still being written?",
                         stream->packed_size);
    if (status != Z_OK && status != Z_STREAM_END)
        return error_new("damaged gzip data at byte %" PRIu64 ": %s", stream->packed_size,
                         inflater->msg ? inflater->msg : zError(status));
    if (stream->inflated_size > FREE_INFLATION_SIZE &&
        stream->inflated_size / MAX_INFLATION_RATIO > stream->packed_size)
        return error_coded(EFBIG,
                           "inflates to over %d MiB and over %d times its size, which is the "
                           "limit; if you trust it, gunzip it first",
                           FREE_INFLATION_SIZE / MIB, MAX_INFLATION_RATIO);

    /* Another gzip member may follow, as after `gzip >> log.gz`. */
    stream->inside_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(inflater);
    return NULL;
}

static struct error *read_gzip(struct byte_stream *stream, struct buffer *bytes)
{
    struct error *error = NULL;
    for (size_t before = bytes->size; !error && bytes->size == before;) {
        if (stream->pending.size == 0) {
            stream->chunk.size = 0;
            error = read_file(stream->fd, CHUNK_SIZE, &stream->chunk);
            stream->pending = buffer_str(&stream->chunk);
        }
        if (error || (stream->pending.size == 0 && !stream->inside_member))
            break;
        error = inflate_pending(stream, bytes);
    }
    return error;
}

struct error *byte_stream_read(struct byte_stream *stream, struct buffer *bytes)
{
    struct error *error = stream->kind == STREAM_UNREAD ? find_kind(stream) : NULL;
    if (error)
        return error;
    return stream->kind == STREAM_GZIP ? read_gzip(stream, bytes) : read_plain(stream, bytes);
}
