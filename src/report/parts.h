/* What the parts of a report share. Only for this folder. */
#pragma once

#include "profile/activity.h"
#include "profile/lines.h"
#include "profile/summary.h"
#include "report/report.h"
#include "report/table.h"

/* A row of a list: a function, with its own values, those of one of its lines, or those of a
 * caller/callee pair. Each array has one value per metric. */
struct entry {
    uint32_t function;
    struct str name; /* as a person is shown it */
    const int64_t *inclusive;
    const int64_t *self;       /* NULL for a pair */
    int64_t rank, second_rank; /* the highest come first */
    const struct line *line;   /* for a pair, the line of the call; may be NULL */
};

typedef VECTOR(struct entry) entry_list;

struct report {
    const struct report_options *options;
    const struct profile *profile; /* a tree for REPORT_CHAINS */
    struct summary summary;
    size_t metric;
    int without_shares; /* the metric whose total is a small difference of large numbers, or -1 */
    const struct str *titles; /* by function: see `profile_titles` */
    entry_list chosen;        /* the functions that the options name */
    struct line_table lines;  /* only if the options ask for lines */

    /* For a recording. */
    int samples_metric; /* -1 without one */
    bool shows_time;    /* that the samples stand for */
    struct activity_counts activity;
    int64_t *running; /* samples by function; NULL unless they get a column */

    struct profile tree; /* if one had to be estimated */
    struct arena arena;
};

struct entry report_entry(const struct report *report, uint32_t function);

/* Sets the entry's ranks from its values. */
void report_rank(const struct report *report, struct entry *entry);

/* By their ranks, and then by name. */
void entries_sort(entry_list *entries);

/* How many of `count` rows to show; `fallback` when the options set no limit. */
static inline size_t report_limit(const struct report *report, size_t count, size_t fallback)
{
    size_t limit = report->options->limit ? report->options->limit : fallback;
    return count < limit ? count : limit;
}

/* These two average the value if that is asked for. */
struct figure report_figure(const struct report *report, size_t metric, int64_t value);
void report_write_value(const struct report *report, struct json_writer *json, int64_t value);

/* The time that a number of samples stands for. */
struct figure report_time(const struct report *report, int64_t samples);

/* These two add the columns for calls and for each metric's self and inclusive values, and a row
 * that fills those columns. An entry without values gets blanks. */
void report_add_columns(const struct report *report, struct table *table, bool with_self);
void report_add_row(const struct report *report, struct table *table, const struct entry *entry,
                    bool with_self);

/* Ends a list that was cut short by saying so. */
void report_print_rest(const struct view *view, size_t shown, size_t count, const char *noun);

/* Prints a function's title and its place, as a heading. */
void report_print_function(const struct report *report, const struct view *view, uint32_t function);

/* "file:line", or "line unknown". */
struct str report_line_place(struct arena *arena, const struct line *line);

/* These write JSON members into an open object: a function's place, a line's, an entry's values, a
 * whole entry, and an array of entries. */
void report_write_place(struct json_writer *json, const struct profile *profile, uint32_t function);
void report_write_line(struct json_writer *json, const struct line *line, const char *file_key,
                       const char *line_key);
void report_write_values(const struct report *report, struct json_writer *json,
                         const struct entry *entry);
void report_write_entry(const struct report *report, struct json_writer *json,
                        const struct entry *entry);
void report_write_entries(const struct report *report, struct json_writer *json, const char *key,
                          const entry_list *entries);

/* Each part has a file of its own, with one function that prints text and one that writes JSON. */
void functions_print(const struct report *report, const struct view *view);
void functions_write(const struct report *report, struct json_writer *json);
void chains_print(const struct report *report, const struct view *view);
void chains_write(const struct report *report, struct json_writer *json);
void neighbours_print(const struct report *report, const struct view *view);
void neighbours_write(const struct report *report, struct json_writer *json);
void lines_print(const struct report *report, const struct view *view);
void lines_write(const struct report *report, struct json_writer *json);
void source_print(const struct report *report, const struct view *view);
void source_write(const struct report *report, struct json_writer *json);
void activity_print(const struct report *report, const struct view *view);
void activity_write(const struct report *report, struct json_writer *json);
void queries_print(const struct report *report, const struct view *view);
void queries_write(const struct report *report, struct json_writer *json);
