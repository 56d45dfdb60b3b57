#include "formats/io/gzip.h"

#include <errno.h>
#include <zlib.h>

struct error *gzip_compress(struct str bytes, struct buffer *gzipped)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    z_stream deflater = {.next_in = (Bytef *)bytes.data, .avail_in = (uInt)bytes.size};
    if (bytes.size > INT32_MAX)
        return error_coded(EFBIG, "cannot compress more than 2 GiB");
    if (deflateInit2(&deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_errno(ENOMEM, "cannot compress");
    deflater.avail_out = (uInt)deflateBound(&deflater, bytes.size);
    deflater.next_out = (Bytef *)buffer_reserve(gzipped, deflater.avail_out);
    deflate(&deflater, Z_FINISH); /* with that much room, it cannot fail */
    gzipped->size += deflater.total_out;
    deflateEnd(&deflater);
    return NULL;
}
