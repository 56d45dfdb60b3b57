/* A diff, as text or as JSON. */
#pragma once

#include "base/json_writer.h"
#include "profile/diff.h"
#include "profile/owners.h"
#include "report/view.h"

struct changes_options {
    size_t metric;          /* one of the diff's */
    bool inclusive;         /* list functions by their inclusive values, not their self values */
    size_t limit;           /* most rows in a list; 0 means 10 in text, and all in JSON */
    enum grouping grouping; /* what the diff's functions stand for */
};

void changes_text(const struct diff *diff, const struct changes_options *options,
                  const struct view *view);

/* Writes members into an object that the caller has opened. Functions that are the same on both
 * sides in every metric are left out. */
void changes_json(const struct diff *diff, const struct changes_options *options,
                  struct json_writer *json);
