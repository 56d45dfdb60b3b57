#include "cli/files.h"

/* Takes in --label, --thread, --focus or --ignore. */
static void read_text(struct filter *filter, const struct options *options)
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

static void read_stretch(struct stretch *stretch, const struct options *options)
{
    if (options->current->key == OPTION_SINCE)
        stretch->since_ns = option_time_ns(options, 0, LONGEST_PROFILE_S);
    else
        stretch->until_ns = option_time_ns(options, 1e-6, LONGEST_PROFILE_S);
    if (stretch->until_ns && stretch->until_ns <= stretch->since_ns)
        options_fail(options, "--until must be later than --since");
}

void filter_read_option(struct filter *filter, const struct options *options)
{
    switch (options->current->key) {
    case OPTION_WITHOUT_IDLE:
        vector_push(&filter->labels, (struct label){LABEL_IDLE, STR("")});
        break;
    case OPTION_SINCE:
    case OPTION_UNTIL:
        read_stretch(&filter->stretch, options);
        break;
    case OPTION_DEBUG_DIR:
        vector_push(&filter->debug_folders, options->value);
        break;
    case OPTION_FOLD_LIBC:
        filter->simplification.fold_libc = true;
        break;
    case OPTION_FOLD_BUILTINS:
        filter->simplification.fold_builtins = true;
        break;
    case OPTION_BY:
        filter->simplification.grouping = (enum grouping)option_choice(options);
        break;
    case OPTION_CHARGE:
        filter->simplification.charge = (enum charge)option_choice(options);
        break;
    default:
        read_text(filter, options);
    }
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
