#include "automatic.h"

#include "globals.h"
#include "log.h"
#include "pprof.h"
#include "request.h"

#include <unistd.h>

enum { QUIET_SECONDS = 60, MAX_PPROF_SIZE = 1 << 30 };

/* A fault that every request meets must not flood the log. */
static __attribute__((format(printf, 1, 2))) void complain(const char *format, ...)
{
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < XHPROF_G(automatic).quiet_until_ns)
        return;
    XHPROF_G(automatic).quiet_until_ns = now_ns + (int64_t)QUIET_SECONDS * NS_PER_S;
    char message[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line("%s", message);
}

/* SplitMix64 of the time and the process. PHP's generators belong to the program, and any state of
 * our own would be the same in every forked worker. */
static uint64_t random_bits(void)
{
    uint64_t bits = (uint64_t)clock_ns(CLOCK_MONOTONIC) + getpid() * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static bool is_chosen(const struct settings *settings)
{
    if (settings->auto_share > 0 && (double)(random_bits() >> 11) < settings->auto_share * 0x1p53)
        return true;
    return request_has_token(settings->auto_token);
}

static bool start(const struct settings *settings)
{
    if (strcmp(settings->auto_mode, "sample") == 0) {
        struct sampling sampling = settings_sampling(complain);
        /* A run file needs every stack to start at main(). */
        sampling.max_depth = INT32_MAX;
        int error = run_sample(OWNER_SETTINGS, sampling);
        if (error)
            complain("cannot sample requests: cannot start a thread: %s", strerror(error));
        return !error;
    }
    settings_check_detail_level(complain);
    run_trace(OWNER_SETTINGS, (struct trace_options){.flags = (unsigned)settings->auto_flags,
                                                     .call_paths = settings->auto_call_paths});
    return true;
}

void automatic_begin(void)
{
    const struct settings *settings = &XHPROF_G(settings);
    struct automatic *automatic = &XHPROF_G(automatic);
    /* Preloading is no request. */
    if (php_during_module_startup() || !is_chosen(settings))
        return;
    if (!settings->output_dir || !expand_filepath(settings->output_dir, automatic->folder)) {
        complain("cannot profile requests: set xhprof.output_dir to a folder for the runs");
        return;
    }
    buffer_append_byte(&automatic->meta, '{');
    request_describe(&automatic->meta);
    if (!start(settings))
        buffer_deinit(&automatic->meta);
}

static void finish_meta(struct buffer *meta, const struct profile *profile)
{
    char text[128];
    int64_t start_us = profile->start_ns / NS_PER_US;
    if (profile->interval_ns) {
        buffer_append_text(meta, "\"sampling_interval_us\":");
        buffer_append_integer(meta, profile->interval_ns / NS_PER_US);
        buffer_append_byte(meta, ',');
    }
    snprintf(text, sizeof text, "\"time\":%" PRId64 ".%06d,\"duration_us\":%" PRId64 "}\n",
             start_us / US_PER_S, (int)(start_us % US_PER_S), profile->duration_ns / NS_PER_US);
    buffer_append_text(meta, text);
}

/* Ids are hexadecimal, as xhprof_html demands, and sort by time. They end in the process id. */
static void make_file_name(const struct profile *profile, bool is_pprof, char *name, size_t size)
{
    int64_t start_us = profile->start_ns / NS_PER_US;
    snprintf(name, size, "%08x%05x%04x%08x.%s%s.%s", (unsigned)(start_us / US_PER_S),
             (unsigned)(start_us % US_PER_S), (unsigned)(random_bits() & 0xffff),
             (unsigned)getpid(), XHPROF_G(settings).auto_namespace,
             profile->interval_ns ? "-sampled" : "", is_pprof ? "pb.gz" : "xhprof");
}

static void save(struct automatic *automatic, const struct profile *profile)
{
    struct buffer content = {0};
    bool is_pprof = profile->has_paths && !profile->interval_ns;
    if (is_pprof && !pprof_encode(profile, MAX_PPROF_SIZE, &content)) {
        complain("saving a run without its call paths: they take more than 1 GB");
        is_pprof = false;
    }
    if (!is_pprof)
        profile_serialize(profile, &content);
    char name[128];
    make_file_name(profile, is_pprof, name, sizeof name);
    finish_meta(&automatic->meta, profile);
    const char *failure =
        store_save(&automatic->usage, automatic->folder, XHPROF_G(settings).output_limit, name,
                   &content, &automatic->meta);
    if (failure)
        complain("cannot save a run in %s: %s", automatic->folder, failure);
    buffer_deinit(&content);
}

void automatic_end(void)
{
    struct run *run = settings_run();
    if (!run_is_active(run))
        return;
    run_stop(run, NULL);
    if (run->profile.duration_ns / (NS_PER_S / 1000) >= XHPROF_G(settings).auto_min_ms)
        save(&XHPROF_G(automatic), &run->profile);
    buffer_deinit(&XHPROF_G(automatic).meta);
}
