/* A libFuzzer target for one reader, named by -DFUZZED_FORMAT=folded_format. Without that, it is
 * for all that comes before the readers too: gzip, encodings and recognition.
 * Whatever is read is written in every format, and what we can read again must keep its total. */
#include <assert.h>

#include "formats/input.h"
#include "profile/summary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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

static struct error *write_all(struct profile_sink *sink, struct profile *profile)
{
    (void)sink;
    const char *const names[] = {"pprof",      "xhprof",    "json", "folded",
                                 "speedscope", "callgrind", "dot",  "svg"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const struct format *format;
        struct error *error = format_for_output("", names[i], &format);
        assert(!error);
        char *bytes;
        size_t size;
        FILE *stream = open_memstream(&bytes, &size);
        error = format->write(profile, &(struct write_options){0}, stream);
        fclose(stream);
        if (!error && strcmp(names[i], "pprof") == 0)
            check_pprof_total(profile, (struct str){bytes, size});
        error_free(error);
        free(bytes);
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    struct profile_sink sink = {.take = write_all};
#ifdef FUZZED_FORMAT
    extern const struct format FUZZED_FORMAT;
    struct input input;
    input_init(&input, "input", source_of_bytes(bytes));
    FUZZED_FORMAT.recognise(bytes);
    error_free(FUZZED_FORMAT.read(&input, &sink));
    input_deinit(&input);
#else
    error_free(format_read_bytes(bytes, "input", &sink));
#endif
    return 0;
}
