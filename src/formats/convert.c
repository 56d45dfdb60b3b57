#include "formats/convert.h"

#include "base/file.h"
#include "formats/run_set.h"
#include "profile/metric.h"

struct error *convert_files(struct file_set files, struct write_options options,
                            const struct format *format, const char *path)
{
    struct error *error = output_file_check(path);
    if (error)
        return error;
    struct profile sum;
    char *title = file_set_title(files);
    size_t index;
    struct run_list runs = {0};
    error = file_set_merge_and_list(files, format->shows_runs ? &runs : NULL, &sum);
    if (!error)
        error = profile_pick_metric(&sum, options.metric, &index);
    if (!error) {
        options.title = str_of(title);
        options.warnings = files.warnings;
        options.filter = files.filter;
        if (run_list_has_requests(&runs)) {
            run_set_load_slowest(files.filter, &runs);
            run_set_load_paths(files.filter, &runs);
            options.runs = &runs;
        }
        vector_each (note, &sum.notes)
            warnings_add(files.warnings, "note: %.*s", STR_ARG(*note));
        error = format_write_file(format, &sum, &options, path);
    }
    run_list_deinit(&runs);
    free(title);
    profile_deinit(&sum);
    return error;
}
