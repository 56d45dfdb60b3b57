/* The ini settings. */
#pragma once

#include "sampler.h"

enum detail_level { DETAIL_NONE, DETAIL_REDACTED, DETAIL_VERBATIM };

struct settings {
    char *output_dir;
    zend_long sampling_interval, sampling_depth, sampling_limit;
    zend_long collect_additional_info;
    bool trace_includes, use_tsc;

    char *auto_mode, *auto_token, *auto_namespace;
    double auto_share;
    zend_long auto_flags, auto_min_ms, output_limit;
    bool auto_call_paths;
};

void settings_register(int type, int module_number);
void settings_unregister(int type, int module_number);

/* PECL's settings take any value, so they are checked when they are used. These give `complain`
 * each one that is out of range, and go on with a usable value. */
typedef void complaint(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct sampling settings_sampling(complaint *complain);
void settings_check_detail_level(complaint *complain);
enum detail_level settings_detail_level(void);
