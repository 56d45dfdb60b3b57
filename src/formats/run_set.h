/* The profiles of single runs and of single paths, which the page can open. */
#pragma once

#include "formats/file_set.h"
#include "profile/runs.h"

/* Sorts the list by duration, and reads the profiles of its slowest runs again, through the same
 * filter. How many is bounded, and a run that isn't alone in a regular file gets none. */
void run_set_load_slowest(const struct filter *filter, struct run_list *list);

/* If the runs served several paths, adds up those of each path, for the paths that took longest in
 * all. That too needs regular files. */
void run_set_load_paths(const struct filter *filter, struct run_list *list);
