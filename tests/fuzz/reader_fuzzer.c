/* A libFuzzer target for one reader, named by -DFUZZED_FORMAT=folded_format. Without that, it is
 * for all that comes before the readers too: gzip, encodings and recognition.
 * Whatever is read is written again, in a format that the input's size picks. */
#include <assert.h>

#include "formats/format.h"
#include "formats/io/input_file.h"
#include "profile/summary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct writing_sink {
    struct profile_sink sink;
    const char *format;
};

struct total_sink {
    struct profile_sink sink;
    int64_t total;
};

static bool find_total(const struct profile *profile, int64_t *total)
{
    struct summary summary;
    struct error *error = summary_init(&summary, profile);
    bool found = !error;
    *total = summary.totals[0];
    summary_deinit(&summary);
    error_free(error);
    return found;
}

static struct error *take_total(struct profile_sink *sink, struct profile *profile)
{
    bool found = find_total(profile, &container_of(sink, struct total_sink, sink)->total);
    assert(found);
    return NULL;
}

static void check_pprof_total(const struct profile *profile, struct str written)
{
    int64_t expected;
    if (profile->shape != PROFILE_TREE || !find_total(profile, &expected))
        return;
    struct total_sink again = {.sink.take = take_total};
    struct error *error = format_read_bytes(written, "written", &again.sink);
    assert(!error && again.total == expected);
}

static struct error *write_back(struct profile_sink *sink, struct profile *profile)
{
    const char *name = container_of(sink, struct writing_sink, sink)->format;
    const struct format *format;
    struct error *error = format_for_output("", name, &format);
    assert(!error);
    char *bytes;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    error = format->write(profile, &(struct write_options){0}, stream);
    fclose(stream);
    if (!error && strcmp(name, "pprof") == 0)
        check_pprof_total(profile, (struct str){bytes, size});
    error_free(error);
    free(bytes);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    const char *const names[] = {"pprof",      "xhprof",    "json", "folded",
                                 "speedscope", "callgrind", "dot",  "svg"};
    struct writing_sink writer = {{.take = write_back}, names[size % ARRAY_SIZE(names)]};
#ifdef FUZZED_FORMAT
    extern const struct format FUZZED_FORMAT;
    struct input_file input;
    input_file_init(&input, "input", byte_stream_of_bytes(bytes));
    FUZZED_FORMAT.recognise(bytes);
    error_free(FUZZED_FORMAT.read(&input, &writer.sink));
    input_file_deinit(&input);
#else
    error_free(format_read_bytes(bytes, "input", &writer.sink));
#endif
    return 0;
}
