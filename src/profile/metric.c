#include "profile/metric.h"

#include <errno.h>

#include "base/text.h"
#include "profile/runs.h"

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "count",
        [UNIT_MICROSECONDS] = "microseconds",
        [UNIT_NANOSECONDS] = "nanoseconds",
        [UNIT_BYTES] = "bytes",
    };
    return names[unit];
}

struct error *profile_pick_metric(const struct profile *profile, struct str name, size_t *metric)
{
    if (profile->metric_count == 0)
        return error_new("the profile is empty");
    int found = name.size ? profile_find_metric(profile, name) : 0;
    if (found >= 0) {
        *metric = (size_t)found;
        return NULL;
    }
    struct buffer known = {0};
    for (size_t i = 0; i < profile->metric_count; i++) {
        buffer_append(&known, i ? STR(", ") : STR(""));
        text_append_printable(&known, profile->metrics[i].name);
    }
    struct error *error = error_coded(EINVAL, "the profile has no metric '%.*s'; it has %s",
                                      STR_ARG(name), buffer_c_string(&known));
    buffer_deinit(&known);
    return error;
}

static struct error *mismatch(const struct metric *earlier, const struct metric *later)
{
    return error_new("the units don't match: it has %.*s (%s), where the profiles before it have "
                     "%.*s (%s); look at them separately",
                     STR_ARG(later->name), unit_name(later->unit), STR_ARG(earlier->name),
                     unit_name(earlier->unit));
}

struct error *profile_check_units(const struct profile *earlier, const struct profile *later)
{
    if (earlier->metric_count == 0 || later->metric_count == 0)
        return NULL;
    struct str ours = profile_fact(earlier, FACT_MEASURED),
               theirs = profile_fact(later, FACT_MEASURED);
    if (ours.size && theirs.size && !str_equal(ours, theirs))
        return error_new("the units don't match: runs that measured %.*s and %.*s can't be added "
                         "or compared; choose with --label measured=%.*s or --label measured=%.*s",
                         STR_ARG(ours), STR_ARG(theirs), STR_ARG(ours), STR_ARG(theirs));
    if (profile_find_metric(later, earlier->metrics[0].name) < 0 ||
        profile_find_metric(earlier, later->metrics[0].name) < 0)
        return mismatch(&earlier->metrics[0], &later->metrics[0]);
    /* An xhprof run that was made from samples has 'wt' too, but that only counts its samples. */
    int sampled[] = {profile_find_metric(earlier, METRIC_SAMPLES),
                     profile_find_metric(later, METRIC_SAMPLES)};
    if (sampled[0] >= 0 && sampled[1] < 0)
        return mismatch(&earlier->metrics[sampled[0]], &later->metrics[0]);
    if (sampled[0] < 0 && sampled[1] >= 0)
        return mismatch(&earlier->metrics[0], &later->metrics[sampled[1]]);
    for (size_t i = 0; i < earlier->metric_count; i++) {
        int twin = profile_find_metric(later, earlier->metrics[i].name);
        if (twin >= 0 && later->metrics[twin].unit != earlier->metrics[i].unit)
            return mismatch(&earlier->metrics[i], &later->metrics[twin]);
    }
    return NULL;
}
