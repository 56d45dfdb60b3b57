#include "formats/source.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/limits.h"

enum { CHUNK_SIZE = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

#define GZIP_MAGIC STR("\x1f\x8b")

void source_deinit(struct source *source)
{
    if (source->kind == SOURCE_GZIP)
        inflateEnd(&source->inflater);
    buffer_deinit(&source->chunk);
}

static struct error *read_file(int fd, size_t most, struct buffer *bytes)
{
    ssize_t size = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, buffer_reserve(bytes, most), most));
    if (size < 0)
        return error_errno(errno, "cannot be read");
    bytes->size += (size_t)size;
    return NULL;
}

static struct error *find_kind(struct source *source)
{
    /* A pipe may give even the magic number in pieces. */
    for (size_t i = 0; source->fd >= 0 && i < GZIP_MAGIC.size; i++) {
        struct error *error = read_file(source->fd, 1, &source->chunk);
        source->pending = buffer_str(&source->chunk);
        if (error)
            return error;
    }
    source->kind = str_starts_with(source->pending, GZIP_MAGIC) ? SOURCE_GZIP : SOURCE_PLAIN;
    if (source->kind == SOURCE_GZIP && inflateInit2(&source->inflater, GZIP_WINDOW_BITS) != Z_OK)
        return error_errno(ENOMEM, "cannot be inflated");
    return NULL;
}

static struct error *read_plain(struct source *source, struct buffer *bytes)
{
    if (source->pending.size == 0)
        return read_file(source->fd, CHUNK_SIZE, bytes);
    buffer_append(bytes, str_take(source->pending, CHUNK_SIZE));
    source->pending = str_drop(source->pending, CHUNK_SIZE);
    return NULL;
}

static struct error *inflate_pending(struct source *source, struct buffer *bytes)
{
    z_stream *inflater = &source->inflater;
    struct str packed = str_take(source->pending, CHUNK_SIZE);
    inflater->next_in = (Bytef *)packed.data;
    inflater->avail_in = (uInt)packed.size;
    inflater->next_out = (Bytef *)buffer_reserve(bytes, CHUNK_SIZE);
    inflater->avail_out = CHUNK_SIZE;
    int status = inflate(inflater, Z_NO_FLUSH);

    source->pending = str_drop(source->pending, packed.size - inflater->avail_in);
    source->packed_size += packed.size - inflater->avail_in;
    source->inflated_size += CHUNK_SIZE - inflater->avail_out;
    bytes->size += CHUNK_SIZE - inflater->avail_out;

    if (status == Z_BUF_ERROR)
        return error_new("cut off at byte %" PRIu64
                         " of its gzip data; was it still being written?",
                         source->packed_size);
    if (status != Z_OK && status != Z_STREAM_END)
        return error_new("damaged gzip data at byte %" PRIu64 ": %s", source->packed_size,
                         inflater->msg ? inflater->msg : zError(status));
    if (source->inflated_size > FREE_INFLATION_SIZE &&
        source->inflated_size / MAX_INFLATION_RATIO > source->packed_size)
        return error_coded(EFBIG,
                           "inflates to over %d MiB and over %d times its size, which is the "
                           "limit; if you trust it, gunzip it first",
                           FREE_INFLATION_SIZE / MIB, MAX_INFLATION_RATIO);

    /* `gzip >> log.gz` leaves one member after another. */
    source->inside_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(inflater);
    return NULL;
}

static struct error *read_gzip(struct source *source, struct buffer *bytes)
{
    struct error *error = NULL;
    for (size_t before = bytes->size; !error && bytes->size == before;) {
        if (source->pending.size == 0) {
            source->chunk.size = 0;
            error = read_file(source->fd, CHUNK_SIZE, &source->chunk);
            source->pending = buffer_str(&source->chunk);
        }
        if (error || (source->pending.size == 0 && !source->inside_member))
            break;
        error = inflate_pending(source, bytes);
    }
    return error;
}

struct error *source_read(struct source *source, struct buffer *bytes)
{
    struct error *error = source->kind == SOURCE_UNREAD ? find_kind(source) : NULL;
    if (error)
        return error;
    return source->kind == SOURCE_GZIP ? read_gzip(source, bytes) : read_plain(source, bytes);
}
