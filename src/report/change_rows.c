#include "report/change_rows.h"

#include <math.h>

static int compare_rows(const void *left, const void *right)
{
    const struct change_row *a = left, *b = right;
    int order = COMPARE(fabs(change_difference(b->change)), fabs(change_difference(a->change)));
    return order ? order : str_compare(a->function->title, b->function->title);
}

change_row_list change_rows(const struct diff *diff, size_t metric, bool inclusive)
{
    change_row_list rows = {0};
    vector_each (function, &diff->functions)
        vector_push(&rows, (struct change_row){function, &(inclusive ? function->inclusive
                                                                     : function->self)[metric]});
    vector_sort(&rows, compare_rows);
    return rows;
}

struct str change_metric_name(const struct diff *diff, size_t metric)
{
    return (int)metric == diff->calls_metric ? STR("calls") : diff->metrics[metric].name;
}

struct str change_whole_name(const struct diff *diff, const struct changes_options *options,
                             const struct function_change *function)
{
    struct str file = diff->code.functions.items[function->function].file;
    return options->grouping == BY_FILE && file.size ? file : function->name;
}
