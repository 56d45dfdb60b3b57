#include "formats/callgrind/events.h"

#include <errno.h>

#include "formats/io/parse.h"
#include "profile/metric.h"

void callgrind_events_deinit(struct callgrind_events *events)
{
    string_table_deinit(&events->units);
    buffer_deinit(&events->line);
}

void callgrind_events_describe(struct callgrind_events *events, struct str description)
{
    if (str_consume(&description, STR("Unit of ")))
        string_table_intern(&events->units, description);
}

static enum unit described_unit(const struct callgrind_events *events, struct str name)
{
    enum unit found = UNIT_COUNT;
    for (enum unit unit = UNIT_COUNT; unit <= UNIT_BYTES; unit++) {
        char *description = xasprintf("%.*s: %s", STR_ARG(name), unit_name(unit));
        if (string_table_find(&events->units, str_of(description)) != NO_ID)
            found = unit;
        free(description);
    }
    return found;
}

static struct metric add_event(struct callgrind_events *events, struct str name)
{
    int64_t *factor = &events->factors[events->count++];
    *factor = 1;
    if (events->count == 1 && str_equal(name, STR("Time_(10ns)"))) {
        *factor = 10;
        events->has_fine_time = true;
        return (struct metric){METRIC_WALL_TIME, UNIT_NANOSECONDS};
    }
    if (str_is_one_of(name, "Time Time_(µs) Time_(us)"))
        return (struct metric){METRIC_WALL_TIME, UNIT_MICROSECONDS};
    if (str_is_one_of(name, "Memory Memory_(bytes)"))
        return (struct metric){STR("mu"), UNIT_BYTES};
    return (struct metric){name, described_unit(events, name)};
}

struct error *callgrind_events_read(struct callgrind_events *events, struct str names,
                                    struct profile *profile)
{
    if (events->count)
        return str_equal(names, buffer_str(&events->line))
                   ? NULL
                   : error_new("this part has other events than the first; split the file");
    buffer_append(&events->line, names);
    for (struct str name; (name = str_next_word(&names)).size;) {
        if (events->count == PROFILE_MAX_METRICS - 1)
            return error_coded(EFBIG, "more than %d events, the limit", PROFILE_MAX_METRICS - 1);
        struct metric metric = add_event(events, name);
        if (profile_find_metric(profile, metric.name) >= 0)
            return error_new("the event %s appears twice", quoted(name).text);
        profile_add_metric(profile, metric.name, metric.unit);
    }
    if (events->count == 0)
        return error_new("no events are named");
    if (profile_find_metric(profile, METRIC_CALLS) < 0)
        profile_add_metric(profile, METRIC_CALLS, UNIT_COUNT);
    return NULL;
}
