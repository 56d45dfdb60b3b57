/* Profiles in files, and the options that choose a part of them: for report, diff and convert. */
#pragma once

#include "cli/options.h"
#include "formats/format.h"
#include "profile/filter.h"

enum {
    OPTION_LABEL = LONG_ONLY,
    OPTION_THREAD,
    OPTION_FOCUS,
    OPTION_IGNORE,
    FIRST_OPTION_AFTER_FILTERS,
};

/* Rows for a subcommand's table of options. */
// clang-format off
#define FILTER_OPTIONS \
    {OPTION_LABEL, "label", "KEY=VALUE", "only what has this label, such as path=/api/*"}, \
    {OPTION_THREAD, "thread", "NAME", "only threads of this name or id; * is any text"}, \
    {OPTION_FOCUS, "focus", "TEXT", "only chains with TEXT in a function's name"}, \
    {OPTION_IGNORE, "ignore", "TEXT", "no chains with TEXT in a function's name"}
// clang-format on

/* Takes in the current option, which is one of the rows above. */
void filter_read_option(struct filter *filter, const struct options *options);

/* The current option's value, a number of rows or "all". */
size_t option_limit(const struct options *options);

/* The current option's value, a metric; "calls" is METRIC_CALLS. */
struct str option_metric(const struct options *options);

/* The format to write `path` in; `name` may be NULL. A bad choice is wrong usage. */
const struct format *option_format(const struct options *options, const char *path,
                                   const char *name);

/* Files, folders, or "-". */
struct files {
    char **paths;
    int count;
    const struct filter *filter;
};

typedef struct error *profile_taker(void *context, const struct profile *profile);

/* Hands over what the filter leaves of each profile in turn. Fails if it leaves nothing at all. */
struct error *files_each(struct files files, profile_taker *take, void *context) MUST_USE;

/* Initialises `sum`, also on failure. */
struct error *files_merge(struct files files, struct profile *sum) MUST_USE;

/* Merges the files into one at `path`. */
struct error *files_convert(struct files files, struct str metric, const struct format *format,
                            const char *path) MUST_USE;

/* What to say of a label that is asked for, and that nothing has. */
struct error *files_lack_label(struct str key) MAKES_ERROR;

/* What to call them in a heading, for free(). */
char *files_title(struct files files);
