#include "formats/format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/foreign.h"
#include "formats/io/directory.h"
#include "formats/io/input_file.h"

enum { RECOGNITION_SIZE = 60 << 10 };

extern const struct format calls_format, perfetto_format, pprof_format, xhprof_format,
    speedscope_format, json_format, var_export_format, print_r_format, folded_format,
    stack_log_format, callgrind_format, dot_format, html_format, svg_format;
extern const struct format perf_script_format, slow_log_format, phpspy_format, lldb_format,
    callgrind_input_format;

/* The order matters: a file goes to the first format that recognises its contents or its suffix. */
static const struct format *const formats[] = {
    &calls_format,       &pprof_format,    &xhprof_format,
    &speedscope_format,  &perfetto_format, &json_format,
    &var_export_format,  &print_r_format,  &callgrind_input_format,
    &perf_script_format, &slow_log_format, &phpspy_format,
    &lldb_format,        &folded_format,   &stack_log_format,
    &callgrind_format,   &dot_format,      &html_format,
    &svg_format,
};

static bool is_output_for(const struct format *format, const char *path, const char *name)
{
    if (name)
        return strcmp(format->name, name) == 0;
    for (const char *const *suffix = format->suffixes; *suffix; suffix++)
        if (str_ends_with(str_of(path), str_of(*suffix)))
            return true;
    return false;
}

struct error *format_for_output(const char *path, const char *name, const struct format **format)
{
    struct buffer choices = {0};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (!formats[i]->write)
            continue;
        if (is_output_for(formats[i], path, name)) {
            buffer_deinit(&choices);
            *format = formats[i];
            return NULL;
        }
        buffer_printf(&choices, "%s%s", choices.size ? ", " : "",
                      name ? formats[i]->name : formats[i]->suffixes[0]);
    }
    const char *list = buffer_c_string(&choices);
    struct error *error =
        name ? error_coded(EINVAL, "there is no format '%s'; choose one of %s", name, list)
             : error_coded(EINVAL, "cannot tell a format from the name '%s'; end it in one of %s",
                           path, list);
    buffer_deinit(&choices);
    return error;
}

struct error *format_write_file(const struct format *format, const struct profile *profile,
                                const struct write_options *options, const char *path)
{
    struct output_file file;
    struct error *error = output_file_open(path, &file);
    if (error)
        return error;
    error = format->write(profile, options, file.stream);
    if (!error)
        return output_file_commit(&file);
    output_file_discard(&file);
    return error_context(error, "cannot write %s", strcmp(path, "-") ? path : format->name);
}

static struct error *recognise_and_read(struct input_file *input, struct profile_sink *sink)
{
    struct str start = str_take(input_file_peek(input, RECOGNITION_SIZE), RECOGNITION_SIZE);
    if (start.size == 0)
        return error_coded(FORMAT_FOREIGN, "the file is empty");
    struct error *error = refuse_foreign_format(start);
    if (error)
        return error;
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (!formats[i]->read || !formats[i]->recognise(start))
            continue;
        error = formats[i]->is_import ? admit_import(sink) : NULL;
        return error ? error : formats[i]->read(input, sink);
    }
    return error_coded(FORMAT_FOREIGN,
                       "not a profile: from byte 0 on it is neither an xhprof run, pprof, folded "
                       "stacks nor a stack log");
}

static struct error *check_delivery(const struct input_file *input, struct warnings *warnings)
{
    const struct error *bad = input->first_bad_run;
    if (bad && input->delivered == 0)
        return error_coded(bad->code, "%s", bad->message);
    if (bad)
        warnings_add(warnings, "%s: skipped %" PRIu64 " bad run%s; %s%s", input->name,
                     input->bad_runs, plural(input->bad_runs),
                     input->bad_runs > 1 ? "the first: " : "", bad->message);
    const char *reason = "a run that is shorter than the sampling interval has no samples";
    if (input->delivered == 0)
        return input->empty_runs ? error_coded(FORMAT_FOREIGN, "the array is empty; %s", reason)
                                 : error_coded(FORMAT_FOREIGN, "there are no stacks in it");
    if (input->empty_runs)
        warnings_add(warnings, "%s: skipped %" PRIu64 " empty run%s; %s", input->name,
                     input->empty_runs, plural(input->empty_runs), reason);
    return NULL;
}

/* Reads the whole input, and releases it. */
static struct error *read_input(struct input_file *input, struct profile_sink *sink)
{
    struct error *error = recognise_and_read(input, sink);
    if (input->error) {
        error_free(error);
        error = input->error;
        input->error = NULL;
    }
    if (!error)
        error = check_delivery(input, sink->warnings);
    sink->bad_runs += input->bad_runs;
    /* The sink already has a part of this file, so it is too late to skip the file as foreign. */
    if (error && error->code == FORMAT_FOREIGN && input->delivered)
        error->code = 0;
    error = error_context(error, "%s", input->name);
    input_file_deinit(input);
    return error;
}

struct error *format_read_bytes(struct str bytes, const char *name, struct profile_sink *sink)
{
    struct input_file input;
    input_file_init(&input, name, byte_stream_of_bytes(bytes));
    return read_input(&input, sink);
}

static struct error *read_file(const char *path, struct profile_sink *sink)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(errno, "cannot read %s", path);
    struct input_file input;
    input_file_init(&input, path, byte_stream_of_file(fd));
    input.is_named_file = true;
    struct error *error = read_input(&input, sink);
    close(fd);
    return error;
}

typedef VECTOR(struct error *) error_list;

static struct error *read_files(const path_list *paths, struct profile_sink *sink,
                                error_list *skipped)
{
    vector_each (path, paths) {
        struct error *error = read_file(*path, sink);
        if (error && error->code != FORMAT_FOREIGN)
            return error;
        if (error)
            vector_push(skipped, error);
    }
    return NULL;
}

static struct error *read_folder(const char *folder, struct profile_sink *sink)
{
    path_list paths = {0};
    error_list skipped = {0};
    struct error *error = directory_list_profiles(folder, &paths);
    sink->refuses_imports = true;
    if (!error)
        error = read_files(&paths, sink, &skipped);
    sink->refuses_imports = false;
    if (!error && skipped.count == paths.count) {
        vector_each (reason, &skipped)
            error_free(*reason);
        skipped.count = 0;
        error = read_files(&paths, sink, &skipped);
    }
    if (!error && skipped.count == paths.count)
        error = error_coded(ENOENT, "%s: there are no profiles in this folder", folder);
    vector_each (reason, &skipped) {
        warnings_add(sink->warnings, "skipped %s", (*reason)->message);
        error_free(*reason);
    }
    vector_deinit(&skipped);
    path_list_deinit(&paths);
    return error;
}

struct error *format_read_path(const char *path, struct profile_sink *sink)
{
    if (strcmp(path, "-") == 0) {
        struct input_file input;
        input_file_init(&input, "standard input", byte_stream_of_file(STDIN_FILENO));
        return read_input(&input, sink);
    }
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    return is_folder ? read_folder(path, sink) : read_file(path, sink);
}
