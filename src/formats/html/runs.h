/* The page's list of runs. web/model/runs.js describes the data. */
#pragma once

#include "base/json_writer.h"
#include "profile/runs.h"

typedef struct error *profile_writer(void *page, const struct profile *profile);

/* Writes the member "runs" from a list that is sorted by duration. To bound the page's size, the
 * quickest runs may be left out of the list, and most are listed without their profiles. */
struct error *html_write_runs(const struct run_list *list, struct json_writer *json,
                              profile_writer *write_profile, void *page) MUST_USE;
