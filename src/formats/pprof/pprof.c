/* pprof's format: a protocol buffer, usually gzipped. */
#include "formats/io/gzip.h"
#include "formats/io/input_file.h"
#include "formats/pprof/decode.h"
#include "formats/pprof/encode.h"
#include "formats/xhprof/meta.h"
#include "profile/metric.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, STRING_TABLE_FIELD = 6 };

/* One bit for each field number that a profile may have with that wire type. */
enum { VARINT_FIELDS = 0xf780, BYTES_FIELDS = 0x287e };

/* The result of walking over the top-level fields. We do that ourselves because protobuf-c says
 * only that a message is bad, not where. */
struct outline {
    enum { OUTLINE_WHOLE, OUTLINE_CUT, OUTLINE_BAD } end;
    size_t good_size;
    size_t messages; /* nested messages that start as pprof's do, and as no text does */
};

static bool take_varint(struct str *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; rest->size; shift += 7) {
        uint8_t byte = (uint8_t)rest->data[0];
        *rest = str_drop(*rest, 1);
        if (shift < 64)
            *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool is_possible_tag(uint64_t tag)
{
    uint64_t field = tag >> 3, wire_type = tag & 7;
    if (wire_type != WIRE_VARINT && wire_type != WIRE_BYTES)
        return false;
    /* Later versions may add fields. */
    return field > 15 || (wire_type == WIRE_VARINT ? VARINT_FIELDS : BYTES_FIELDS) >> field & 1;
}

static struct outline outline_of(struct str bytes)
{
    struct outline outline = {.end = OUTLINE_CUT};
    for (struct str rest = bytes; rest.size; outline.good_size = bytes.size - rest.size) {
        uint64_t tag, value;
        if (!take_varint(&rest, &tag))
            return outline;
        if (!is_possible_tag(tag))
            return (struct outline){OUTLINE_BAD, outline.good_size, outline.messages};
        if (!take_varint(&rest, &value))
            return outline;
        if ((tag & 7) == WIRE_VARINT)
            continue;
        if (tag >> 3 < STRING_TABLE_FIELD && value && str_starts_with(rest, STR("\x08")))
            outline.messages++;
        if (value > rest.size)
            return outline;
        rest = str_drop(rest, value);
    }
    outline.end = OUTLINE_WHOLE;
    return outline;
}

static bool recognise(struct str start)
{
    /* The string table, which starts with the empty string, may come first and be long. */
    if (str_starts_with(start, STR("\x32\x00\x32")))
        return true;
    struct outline outline = outline_of(start);
    return outline.messages > (outline.end == OUTLINE_BAD);
}

static struct error *read_pprof(struct input_file *input, struct profile_sink *sink)
{
    struct str bytes = input_file_rest(input);
    struct outline outline = outline_of(bytes);
    if (outline.end == OUTLINE_CUT)
        return error_new("cut off at byte %zu; was it still being written?", bytes.size);
    if (outline.end == OUTLINE_BAD)
        return error_new("damaged at byte %zu: pprof has no such field", outline.good_size);

    struct profile profile;
    struct error *error = pprof_decode(bytes, &profile);
    if (!error) {
        json_t *meta = xhprof_meta_load(input, sink->warnings);
        xhprof_meta_finish(meta, input, &profile);
        json_decref(meta);
        error = input_file_deliver(input, &profile, sink);
    }
    profile_deinit(&profile);
    return error;
}

static struct error *write_pprof(const struct profile *profile, const struct write_options *options,
                                 FILE *stream)
{
    size_t metric;
    struct buffer bytes = {0}, gzipped = {0};
    struct error *error = profile_pick_metric(profile, options->metric, &metric);
    if (!error)
        error = pprof_encode(
            profile,
            &(struct pprof_options){.default_metric = options->metric, .with_time_log = true},
            &bytes);
    if (!error)
        error = gzip_compress(buffer_str(&bytes), &gzipped);
    if (!error)
        fwrite(gzipped.data, 1, gzipped.size, stream);
    buffer_deinit(&bytes);
    buffer_deinit(&gzipped);
    return error;
}

const struct format pprof_format = {
    .name = "pprof",
    .suffixes = (const char *const[]){".pb.gz", ".pprof", NULL},
    .recognise = recognise,
    .read = read_pprof,
    .write = write_pprof,
};
