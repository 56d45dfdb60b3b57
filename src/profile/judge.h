/* Deciding which of a diff's changes are more than noise. docs/reports.md gives the method. */
#pragma once

#include "profile/diff.h"

/* Sets the changes of the totals, the paths, the functions and the edges. The diff's metrics and
 * paths must have been chosen. */
void judge_changes(struct diff *diff);
