#include "settings.h"

enum { MIN_INTERVAL_US = 100, MAX_INTERVAL_US = INT32_MAX };

enum auto_mode settings_parse_mode(const char *name)
{
    static const char *const names[] = {
        [MODE_TRACE] = "trace", [MODE_SAMPLE] = "sample", [MODE_ALLOCATIONS] = "allocations"};
    for (enum auto_mode mode = MODE_TRACE; name && mode <= MODE_ALLOCATIONS; mode++) {
        if (strcmp(name, names[mode]) == 0)
            return mode;
    }
    return MODE_UNKNOWN;
}

struct sampling settings_sampling(const struct settings *settings, warn_function *warn)
{
    struct sampling sampling = {
        .interval_us = MIN(MAX(settings->sampling_interval, MIN_INTERVAL_US), MAX_INTERVAL_US),
        .max_depth = settings->sampling_depth > 0 ? settings->sampling_depth : INT32_MAX,
        .max_samples = settings->sampling_limit,
        .is_observed = settings->tracing,
    };
    if (sampling.interval_us != settings->sampling_interval)
        warn("xhprof.sampling_interval must be from %d to %d microseconds; using %d",
             MIN_INTERVAL_US, MAX_INTERVAL_US, (int)sampling.interval_us);
    if (sampling.max_depth != settings->sampling_depth)
        warn("xhprof.sampling_depth must be above 0; keeping whole stacks");
    return sampling;
}

void settings_check_details(const struct details *details, warn_function *warn)
{
    if (details_level(details) != details->setting)
        warn("xhprof.collect_additional_info must be 0, 1 or 2; using 1");
}
