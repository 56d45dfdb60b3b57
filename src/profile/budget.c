#include "profile/budget.h"

#include <math.h>

#include "profile/filter.h"
#include "profile/summary.h"

static const struct {
    const char *symbol;
    double size;
    bool is_time;
} units[] = {
    {"ns", 1, true},        {"us", 1e3, true},      {"µs", 1e3, true},      {"ms", 1e6, true},
    {"s", 1e9, true},       {"m", 60e9, true},      {"min", 60e9, true},    {"h", 3600e9, true},
    {"B", 1, false},        {"kB", 1e3, false},     {"KB", 1e3, false},     {"MB", 1e6, false},
    {"GB", 1e9, false},     {"K", 0x1p10, false},   {"M", 0x1p20, false},   {"G", 0x1p30, false},
    {"KiB", 0x1p10, false}, {"MiB", 0x1p20, false}, {"GiB", 0x1p30, false},
};

void budget_list_deinit(budget_list *budgets)
{
    vector_each (budget, budgets) {
        free(budget->worst_file);
        free(budget->largest);
    }
    vector_deinit(budgets);
}

static bool parse_limit(const char *text, struct budget *budget)
{
    char *end;
    budget->limit = strtod(text, &end);
    if (end == text || !isfinite(budget->limit) || budget->limit < 0)
        return false;
    struct str symbol = str_trim(str_of(end));
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (!str_equal(symbol, str_of(units[i].symbol)))
            continue;
        budget->limit = round(budget->limit * units[i].size);
        budget->is_time = units[i].is_time;
        budget->is_size = !units[i].is_time;
        return true;
    }
    return symbol.size == 0;
}

struct error *budget_parse(const char *rule, struct budget *budget)
{
    *budget = (struct budget){.rule = str_of(rule)};
    /* The pattern may hold "<=" and brackets too, as a query does. */
    const char *sign = strrchr(rule, '<');
    struct str left = str_trim(str_take(budget->rule, sign ? (size_t)(sign - rule) : 0));
    if (!sign || sign[1] != '=' || !str_ends_with(left, STR(")")) ||
        !str_cut(str_take(left, left.size - 1), STR("("), &budget->metric, &budget->pattern) ||
        budget->metric.size == 0 || budget->pattern.size == 0)
        return error_new(
            "a budget is METRIC(PATTERN)<=VALUE, such as 'calls(PDO::*)<=10', not '%s'", rule);
    if (str_equal(budget->metric, STR("calls")))
        budget->metric = METRIC_CALLS;
    if (!parse_limit(sign + 2, budget))
        return error_new("a budget's limit is a number such as 10, 200ms or 64MiB, not '%s'",
                         sign + 2);
    return NULL;
}

static bool is_time(enum unit unit)
{
    return unit == UNIT_MICROSECONDS || unit == UNIT_NANOSECONDS;
}

double budget_limit(const struct budget *budget)
{
    if (!is_time(budget->unit))
        return budget->limit;
    double nanoseconds = budget->is_time ? budget->limit : round(budget->limit * 1e9);
    return budget->unit == UNIT_MICROSECONDS ? nanoseconds / 1000 : nanoseconds;
}

/* "f" also stands for its recursive calls, "f@1", and for those named by an argument, "f#init". */
static bool names(struct str pattern, struct str name)
{
    struct str plain = name_without_depth(name), rest = plain;
    return pattern_matches(pattern, name) || pattern_matches(pattern, plain) ||
           pattern_matches(pattern, str_next(&rest, '#'));
}

struct measurement {
    struct bounds value;
    uint32_t largest; /* NO_ID if no function matches */
    double largest_value;
};

static struct error *measure(const struct summary *summary, size_t metric, struct str pattern,
                             struct measurement *result)
{
    const struct profile *run = summary->profile;
    uint8_t *marks = xcalloc(run->functions.count, sizeof *marks);
    double sum = 0;
    *result = (struct measurement){.largest = NO_ID};
    vector_each (function, &summary->functions) {
        if (!names(pattern, profile_name(run, *function)))
            continue;
        double value = (double)summary_inclusive(summary, *function)[metric];
        marks[*function] = MARK_FOCUSED;
        sum += value;
        if (result->largest == NO_ID || value > result->largest_value) {
            result->largest = *function;
            result->largest_value = value;
        }
    }
    struct bounds bounds[PROFILE_MAX_METRICS];
    struct error *error = bounds_of_part(run, marks, bounds);
    free(marks);
    result->value =
        (int)metric == summary->calls_metric ? (struct bounds){sum, sum} : bounds[metric];
    if (result->value.low < result->value.high && run->metrics[metric].unit != UNIT_BYTES) {
        result->value.high = fmin(result->value.high, (double)summary->totals[metric]);
        result->value.low =
            fmin(fmax(result->value.low, result->largest_value), result->value.high);
    }
    /* Of runs that were merged, the worst has at least their average, and at most their sum. */
    result->value.low /= (double)run->runs;
    result->largest_value /= (double)run->runs;
    return error;
}

static void record(struct budget *budget, const struct profile *run, struct str file,
                   struct measurement found)
{
    double limit = budget_limit(budget);
    budget->broken += found.value.low > limit;
    budget->undecided += found.value.low <= limit && found.value.high > limit;
    budget->has_matched |= found.largest != NO_ID;
    if (budget->checked++ && found.value.low <= budget->worst.low)
        return;
    free(budget->worst_file);
    free(budget->largest);
    budget->worst = found.value;
    budget->worst_file = str_dup(file);
    budget->largest = found.largest == NO_ID ? NULL : str_dup(profile_name(run, found.largest));
    budget->largest_value = found.largest_value;
}

struct error *budget_check(struct budget *budget, const struct profile *run, struct str file)
{
    int metric = profile_find_metric(run, budget->metric);
    if (metric < 0) {
        budget->lacking++;
        return NULL;
    }
    if (run->estimated)
        return error_new(
            "a budget can't be checked on estimated chains; give the traces as they were "
            "saved, without --focus, --ignore or --by, or trace with 'xhstack run --paths'");
    budget->unit = run->metrics[metric].unit;
    if ((budget->is_time && !is_time(budget->unit)) ||
        (budget->is_size && budget->unit != UNIT_BYTES))
        return error_new("the unit of the limit doesn't suit the metric in '%.*s'",
                         STR_ARG(budget->rule));

    struct summary summary;
    struct measurement found;
    struct error *error = summary_init(&summary, run);
    if (!error)
        error = measure(&summary, (size_t)metric, budget->pattern, &found);
    if (!error)
        record(budget, run, file, found);
    summary_deinit(&summary);
    return error;
}
