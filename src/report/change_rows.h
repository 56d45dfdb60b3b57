/* What a diff's text and its JSON have in common. */
#pragma once

#include "report/changes.h"

struct change_row {
    const struct function_change *function;
    const struct change *change;
};

typedef VECTOR(struct change_row) change_row_list;

/* Every function, the largest difference first. */
change_row_list change_rows(const struct diff *diff, size_t metric, bool inclusive);

struct str change_metric_name(const struct diff *diff, size_t metric);

/* Files are compared under their base names, but shown with their paths. */
struct str change_whole_name(const struct diff *diff, const struct changes_options *options,
                             const struct function_change *function);
