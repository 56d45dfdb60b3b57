/* The options of the subcommands that read or write profiles: filters, metrics and formats. */
#pragma once

#include "cli/options.h"
#include "formats/format.h"
#include "profile/filter.h"

enum {
    OPTION_LABEL = LONG_ONLY,
    OPTION_THREAD,
    OPTION_FOCUS,
    OPTION_IGNORE,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_DEBUG_DIR,
    OPTION_WITHOUT_IDLE,
    OPTION_FOLD_LIBC,
    OPTION_FOLD_BUILTINS,
    OPTION_BY,
    OPTION_CHARGE,
    FIRST_OPTION_AFTER_FILTERS,
};

/* The most that an option takes for a time within a profile, in seconds: ten years. */
#define LONGEST_PROFILE_S 3.2e8

/* Rows for a subcommand's table of options. */
// clang-format off
#define FILTER_OPTIONS \
    {OPTION_LABEL, "label", "KEY=VALUE", "only what has this label, such as path=/api/*"}, \
    {OPTION_THREAD, "thread", "NAME", "only threads of this name or id; * is any text"}, \
    {OPTION_FOCUS, "focus", "TEXT", "only chains with TEXT in a function's name or path"}, \
    {OPTION_IGNORE, "ignore", "TEXT", "no chains with TEXT in a function's name or path"}, \
    {OPTION_SINCE, "since", "TIME", "only from this long after the start: 2, 200ms, 5m"}, \
    {OPTION_UNTIL, "until", "TIME", "only until this long after the start"}, \
    {OPTION_DEBUG_DIR, "debug-dir", "FOLDER", "name stripped code from the debug files in FOLDER"}, \
    {OPTION_WITHOUT_IDLE, "no-idle", NULL, "leave out threads that waited for work"}, \
    {OPTION_FOLD_LIBC, "fold-libc", NULL, "hide the calls that libc makes to itself"}, \
    {OPTION_FOLD_BUILTINS, "fold-builtins", NULL, "count builtins for the PHP code that called them"}, \
    {OPTION_BY, "by", "function|file|module|package", "what to add the cost up by"}, \
    {OPTION_CHARGE, "charge", "helpers|builtins|none", \
     "with --by, what counts for its caller: builtins,\nand as helpers, libraries that a plugin calls"}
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
