#include "cli/files.h"

#include "base/file.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/metric.h"

enum { MOST_VALUES_LISTED = 8 };

void filter_read_option(struct filter *filter, const struct options *options)
{
    struct str value = str_of(options->value);
    struct label label = {STR("thread"), value};
    if (value.size == 0)
        options_fail(options, "--%s needs a value, %s", options->current->name,
                     options->current->value);
    if (options->current->key == OPTION_LABEL &&
        (!str_cut(value, STR("="), &label.key, &label.value) || label.key.size == 0))
        options_fail(options, "--label takes KEY=VALUE, not '%s'", options->value);

    if (options->current->key == OPTION_FOCUS)
        vector_push(&filter->focus, value);
    else if (options->current->key == OPTION_IGNORE)
        vector_push(&filter->ignore, value);
    else
        vector_push(&filter->labels, label);
}

size_t option_limit(const struct options *options)
{
    uint64_t limit;
    if (strcmp(options->value, "all") == 0)
        return SIZE_MAX;
    if (!str_to_u64(str_of(options->value), 10, &limit) || limit == 0)
        options_fail(options, "--limit takes a number of rows or 'all', not '%s'", options->value);
    return limit;
}

struct str option_metric(const struct options *options)
{
    return strcmp(options->value, "calls") == 0 ? METRIC_CALLS : str_of(options->value);
}

const struct format *option_format(const struct options *options, const char *path,
                                   const char *name)
{
    if (!name && strcmp(path, "-") == 0)
        options_fail(options, "standard output has no name to tell a format by; use "
                              "'convert --to FORMAT -o -'");
    const struct format *format = NULL;
    struct error *error = format_for_output(path, name, &format);
    if (!error)
        return format;
    int status = cli_usage_error(options->command, "%s", error->message);
    error_free(error);
    exit(status);
}

struct reading {
    struct profile_sink sink;
    const struct filter *filter;
    profile_taker *take;
    void *context;
    bool by_functions; /* apply that part of the filter too */
    bool has_labelled, has_taken;
    struct string_table labels_seen; /* "key=value", a few for each of the filter's keys */
};

static void remember_labels(struct reading *reading, const struct profile *profile)
{
    struct buffer pair = {0};
    for (uint32_t set = 0; set < profile->label_sets.count; set++) {
        vector_each (label, &reading->filter->labels) {
            struct str value = profile_label(profile, set, label->key);
            if (value.size == 0 || reading->labels_seen.strings.count > MOST_VALUES_LISTED)
                continue;
            pair.size = 0;
            buffer_printf(&pair, "%.*s=%.*s", STR_ARG(label->key), STR_ARG(value));
            string_table_intern(&reading->labels_seen, buffer_str(&pair));
        }
    }
    buffer_deinit(&pair);
}

static struct error *take_labelled(struct reading *reading, const struct profile *profile)
{
    reading->has_labelled = true;
    if (!reading->by_functions) {
        reading->has_taken = true;
        return reading->take(reading->context, profile);
    }
    struct profile part;
    struct error *error = filter_by_functions(reading->filter, profile, &part);
    reading->has_taken |= part.samples.count > 0;
    if (!error)
        error = reading->take(reading->context, &part);
    profile_deinit(&part);
    return error;
}

static struct error *take_profile(struct profile_sink *sink, struct profile *profile)
{
    struct reading *reading = container_of(sink, struct reading, sink);
    if (reading->filter->labels.count == 0)
        return take_labelled(reading, profile);
    remember_labels(reading, profile);
    struct profile part;
    struct error *error = filter_by_labels(reading->filter, profile, &part);
    if (!error && profile_row_count(&part))
        error = take_labelled(reading, &part);
    profile_deinit(&part);
    return error;
}

struct error *files_lack_label(struct str key)
{
    bool is_id = str_equal(key, STR("pid")) || str_equal(key, STR("tid"));
    return error_new("nothing in the profiles has the label '%.*s'%s", STR_ARG(key),
                     is_id ? "; record with --per-thread" : "");
}

static struct error *reject_labels(const struct reading *reading)
{
    size_t count = reading->labels_seen.strings.count;
    if (count == 0)
        return files_lack_label(reading->filter->labels.items[0].key);
    struct buffer list = {0};
    for (size_t i = 0; i < count && i < MOST_VALUES_LISTED; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", reading->labels_seen.strings.items[i].data);
    struct error *error =
        error_new("nothing has the labels asked for; the profiles have %s%s",
                  buffer_c_string(&list), count > MOST_VALUES_LISTED ? " and more" : "");
    buffer_deinit(&list);
    return error;
}

static struct error *reject_functions(void)
{
    return error_new("--focus and --ignore leave no call chain; they take a part of a function's "
                     "name, in its own case");
}

static struct error *read_all(struct files files, struct reading reading)
{
    reading.sink.take = take_profile;
    reading.sink.warnings = &cli_warnings;
    reading.filter = files.filter;
    struct error *error = NULL;
    for (int i = 0; !error && i < files.count; i++)
        error = format_read_path(files.paths[i], &reading.sink);
    if (!error && !reading.has_labelled && files.filter->labels.count)
        error = reject_labels(&reading);
    if (!error && !reading.has_taken)
        error = reading.by_functions ? reject_functions()
                                     : error_new("%s holds no profile", files.paths[0]);
    string_table_deinit(&reading.labels_seen);
    return error;
}

struct error *files_each(struct files files, profile_taker *take, void *context)
{
    return read_all(files, (struct reading){.take = take,
                                            .context = context,
                                            .by_functions = filter_has_functions(files.filter)});
}

static struct error *merge_into(void *sum, const struct profile *profile)
{
    return profile_merge(sum, profile);
}

/* Chains are chosen after the merge, so that a thousand traces need only one estimate. */
struct error *files_merge(struct files files, struct profile *sum)
{
    profile_init(sum, PROFILE_TREE);
    struct reading reading = {.take = merge_into, .context = sum};
    reading.sink.sum = files.filter->labels.count ? NULL : sum;
    struct error *error = read_all(files, reading);
    if (error || !filter_has_functions(files.filter))
        return error;
    struct profile whole = *sum;
    error = filter_by_functions(files.filter, &whole, sum);
    profile_deinit(&whole);
    return error || sum->samples.count ? error : reject_functions();
}

struct error *files_convert(struct files files, struct str metric, const struct format *format,
                            const char *path)
{
    struct error *error = output_file_check(path);
    if (error)
        return error;
    struct profile sum;
    char *title = files_title(files);
    size_t index;
    error = files_merge(files, &sum);
    if (!error)
        error = profile_pick_metric(&sum, metric, &index);
    if (!error) {
        struct write_options options = {metric, str_of(title), &cli_warnings};
        vector_each (note, &sum.notes)
            cli_say("note: %.*s", STR_ARG(*note));
        error = format_write_file(format, &sum, &options, path);
    }
    free(title);
    profile_deinit(&sum);
    return error;
}

char *files_title(struct files files)
{
    struct str path = strcmp(files.paths[0], "-") ? str_of(files.paths[0]) : STR("standard input");
    while (path.size > 1 && str_ends_with(path, STR("/")))
        path.size--;
    if (files.count == 1)
        return str_dup(str_basename(path));
    return xasprintf("%.*s and %d more", STR_ARG(str_basename(path)), files.count - 1);
}
