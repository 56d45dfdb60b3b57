#include "automatic.h"

#include "base/random.h"
#include "base/request.h"
#include "control.h"
#include "globals.h"

enum { QUIET_SECONDS = 60 };

/* Logs at most one line a minute, so that a problem that every request meets does not flood the
 * log. */
static __attribute__((format(printf, 1, 2))) void log_sparingly(const char *format, ...)
{
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < XHPROF_G(log_quiet_until_ns))
        return;
    XHPROF_G(log_quiet_until_ns) = now_ns + (int64_t)QUIET_SECONDS * NS_PER_S;
    char message[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line("%s", message);
}

static bool is_chosen(const struct settings *settings)
{
    /* A double holds 53 random bits exactly. */
    if (settings->auto_share > 0 && (double)(random_bits() >> 11) < settings->auto_share * 0x1p53)
        return true;
    return request_has_token(settings->auto_token);
}

static bool start(const struct settings *settings)
{
    if (strcmp(settings->auto_mode, "sample") == 0) {
        struct sampling sampling = settings_sampling(settings, log_sparingly);
        /* A run file needs every stack to start at main(). */
        sampling.max_depth = INT32_MAX;
        int error = control_start_sampling(OWNER_SETTINGS, sampling);
        if (error)
            log_sparingly("cannot sample requests: cannot start a thread: %s", strerror(error));
        return !error;
    }
    settings_check_details(&XHPROF_G(details), log_sparingly);
    control_start_tracing(OWNER_SETTINGS,
                          (struct trace_options){.flags = (unsigned)settings->auto_flags,
                                                 .call_paths = settings->auto_call_paths});
    return true;
}

void automatic_begin(void)
{
    const struct settings *settings = &XHPROF_G(settings);
    /* PHP also calls RINIT for opcache's preloading, which is not a request. */
    if (php_during_module_startup() || !is_chosen(settings))
        return;
    if (!store_begin(&XHPROF_G(store), settings->output_dir)) {
        log_sparingly("cannot profile requests: set xhprof.output_dir to a folder for the runs");
        return;
    }
    if (!start(settings))
        store_end(&XHPROF_G(store));
}

void automatic_end(void)
{
    struct run *run = settings_run();
    if (!run_is_active(run))
        return;
    control_stop(run, NULL);
    const struct settings *settings = &XHPROF_G(settings);
    struct store_options options = {
        .namespace = settings->auto_namespace,
        .limit = settings->output_limit,
        .warn = log_sparingly,
    };
    if (run->profile.duration_ns / (NS_PER_S / 1000) >= settings->auto_min_ms)
        store_save(&XHPROF_G(store), &run->profile, options);
    store_end(&XHPROF_G(store));
}
