/* The values of the ini settings. Each field is named after its setting, without "xhprof.". */
#pragma once

#include "base/log.h"
#include "details/details.h"
#include "sample/sampler.h"

struct settings {
    char *output_dir;
    zend_long sampling_interval, sampling_depth, sampling_limit;
    bool trace_includes, gc_frame, tracing, use_tsc;

    char *auto_mode, *auto_token, *auto_namespace;
    double auto_share;
    zend_long auto_flags, auto_min_ms, auto_timeline_us, auto_timeline_limit, output_limit;
    bool auto_call_paths, auto_sample_paths, auto_oom_only, output_rotate;
};

enum auto_mode { MODE_UNKNOWN, MODE_TRACE, MODE_SAMPLE, MODE_ALLOCATIONS };

/* The mode that a value of xhprof.auto_mode names. `name` may be NULL. */
enum auto_mode settings_parse_mode(const char *name);

/* The settings that come from PECL's xhprof accept any value there, so here they are checked only
 * when they are used. These functions warn of each value that is out of range, and the run goes on
 * with a usable one. */
struct sampling settings_sampling(const struct settings *settings, warn_function *warn);
void settings_check_details(const struct details *details, warn_function *warn);
