/* A report for each value of a label, the heaviest first. */
#pragma once

#include "profile/groups.h"
#include "report/report.h"

/* Starts with a table of all groups' totals, and their notes, unless there is to be no heading. */
struct error *report_groups_text(const struct groups *groups, const struct report_options *options,
                                 const struct view *view) MUST_USE;

/* Writes members into an object that the caller has opened. */
struct error *report_groups_json(const struct groups *groups, const struct report_options *options,
                                 struct json_writer *json) MUST_USE;
