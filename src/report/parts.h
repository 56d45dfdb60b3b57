/* What the parts of a report share. Only for this folder. */
#pragma once

#include "profile/summary.h"
#include "report/report.h"
#include "report/table.h"

struct report {
    const struct report_options *options;
    const struct profile *profile; /* a tree for REPORT_CHAINS */
    struct summary summary;
    size_t metric;
    uint32_t function; /* REPORT_FUNCTION's */
};

/* A row of a list: a function, with either its own values or those of a caller/callee pair. Each
 * array has one value per metric. */
struct entry {
    uint32_t function;
    struct str name;
    const int64_t *inclusive;
    const int64_t *self;       /* NULL for a pair */
    int64_t rank, second_rank; /* the highest come first */
};

typedef VECTOR(struct entry) entry_list;

struct entry report_entry(const struct report *report, uint32_t function);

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

/* These two add the columns for calls and for each metric's self and inclusive values, and a row
 * that fills those columns. */
void report_add_columns(const struct report *report, struct table *table, bool with_self);
void report_add_row(const struct report *report, struct table *table, const struct entry *entry,
                    bool with_self);

/* Ends a list that was cut short by saying so. */
void report_print_rest(const struct view *view, size_t shown, size_t count, const char *noun);

/* These two write an entry's JSON members into an open object, and an array of entries. */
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
void queries_print(const struct report *report, const struct view *view);
void queries_write(const struct report *report, struct json_writer *json);
