/* Reading and writing profiles in memory. */
#pragma once

#include "base/file.h"
#include "formats/format.h"
#include "profile/merge.h"
#include "profiles.h"

/* The result of reading a file: the merged profiles, the warnings and the error. */
struct outcome {
    struct profile sum;
    struct buffer warned;
    struct error *error;

    struct profile_sink sink;
    struct warnings warnings;
};

static inline struct error *take_by_merging(struct profile_sink *sink, struct profile *profile)
{
    return profile_merge(&container_of(sink, struct outcome, sink)->sum, profile);
}

static inline void keep_warning(struct warnings *warnings, const char *message)
{
    buffer_printf(&container_of(warnings, struct outcome, warnings)->warned, "%s\n", message);
}

static inline void outcome_init(struct outcome *outcome)
{
    *outcome = (struct outcome){.warnings.emit = keep_warning};
    outcome->sink = (struct profile_sink){
        .take = take_by_merging, .warnings = &outcome->warnings, .sum = &outcome->sum};
    profile_init(&outcome->sum, PROFILE_TREE);
}

static inline void outcome_deinit(struct outcome *outcome)
{
    profile_deinit(&outcome->sum);
    buffer_deinit(&outcome->warned);
    error_free(outcome->error);
}

static inline void read_bytes(struct str bytes, struct outcome *outcome)
{
    outcome_init(outcome);
    outcome->error = format_read_bytes(bytes, "file", &outcome->sink);
}

static inline struct buffer written_as(const char *name, const struct profile *profile)
{
    const struct format *format;
    assert_ok(format_for_output("", name, &format));
    struct buffer bytes = {0};
    FILE *stream = open_memstream(&bytes.data, &bytes.size);
    assert_ok(format->write(profile, &(struct write_options){0}, stream));
    fclose(stream);
    bytes.capacity = bytes.size;
    return bytes;
}

/* A file of tests/data/formats. */
static inline struct buffer sample_file(const char *name)
{
    struct buffer contents = {0};
    char *path = xasprintf(TEST_DATA "/formats/%s", name);
    assert_int_equal(file_read(path, SIZE_MAX, &contents), 0);
    free(path);
    return contents;
}

/* Asserts that `bytes`, read and then written in `format`, give `expected`. There must be a warning
 * that contains `warning`; if that is NULL, there must be none. */
static inline void assert_reads(struct str bytes, const char *format, const char *expected,
                                const char *warning)
{
    struct outcome outcome;
    read_bytes(bytes, &outcome);
    assert_ok(outcome.error);
    struct buffer actual = written_as(format, &outcome.sum);
    assert_string_equal(buffer_c_string(&actual), expected);
    const char *warned = buffer_c_string(&outcome.warned);
    if (warning ? !strstr(warned, warning) : *warned)
        fail_msg("expected the warning '%s', got '%s'", warning ? warning : "", warned);
    buffer_deinit(&actual);
    outcome_deinit(&outcome);
}

static inline void assert_refused(struct str bytes, const char *part)
{
    struct outcome outcome;
    read_bytes(bytes, &outcome);
    assert_error(outcome.error, part);
    outcome.error = NULL;
    outcome_deinit(&outcome);
}

static inline void append_repeated(struct buffer *buffer, const char *text, size_t count)
{
    for (struct str piece = str_of(text); count > 0; count--)
        buffer_append(buffer, piece);
}
