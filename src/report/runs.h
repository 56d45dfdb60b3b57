/* A list of runs, as text or as JSON. Of the options, these take `match`, which is looked for in
 * the path and the job's name, and `limit`. */
#pragma once

#include "profile/runs.h"
#include "report/report.h"

/* The order that --sort calls `name`; with an empty one, by time. False if there is none. */
bool run_order_named(struct str name, enum run_order *order);

void report_runs_text(const struct run_list *list, const struct report_options *options,
                      const struct view *view);

void report_runs_json(const struct run_list *list, const struct report_options *options,
                      FILE *stream);
