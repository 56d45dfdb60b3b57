#include "push/continuous.h"

#include "base/clock.h"
#include "base/text.h"
#include "push/outbox.h"

#define TOTALS_INTERVAL_NS (3600 * NS_PER_SECOND)
/* How long the last profiles may take to be delivered. */
#define FLUSH_NS (3 * NS_PER_SECOND)

struct continuous {
    const struct continuous_options *options;
    struct loop loop;
    struct outbox *outbox;
    uint64_t unpackable; /* samples that were dropped before they reached the outbox */
};

static void send_profile(void *context)
{
    struct continuous *continuous = context;
    uint64_t samples = recorder_counts(continuous->loop.recorder)->stacks;
    struct profile profile;
    loop_take(&continuous->loop, &profile);

    parcel_list parcels = {0};
    struct error *error = pyroscope_protocol.pack(&profile, continuous->options->packing, &parcels);
    if (error) {
        continuous->unpackable += samples;
        warnings_add(continuous->options->warnings, "dropped %s samples: %s",
                     grouped((int64_t)samples).text, error->message);
        error_free(error);
        parcel_list_deinit(&parcels);
    }
    outbox_add(continuous->outbox, &parcels);
    profile_deinit(&profile);
}

static void report_totals(const struct continuous *continuous, struct outbox_counts sent)
{
    struct warnings *warnings = continuous->options->warnings;
    const struct record_counts *totals = &continuous->loop.taken;
    uint64_t cut_stacks = totals->cut_stacks + totals->php_failures;
    warnings_add(warnings,
                 "%s sample%s: %s delivered, %s dropped; %s round%s, %s missed; %s cut stack%s",
                 grouped((int64_t)totals->stacks).text, plural(totals->stacks),
                 grouped((int64_t)sent.delivered).text,
                 grouped((int64_t)(sent.dropped + continuous->unpackable)).text,
                 grouped((int64_t)totals->rounds).text, plural(totals->rounds),
                 grouped((int64_t)totals->missed_rounds).text, grouped((int64_t)cut_stacks).text,
                 plural(cut_stacks));
    if (totals->lost_samples)
        warnings_add(warnings, "perf events lost %s more",
                     grouped((int64_t)totals->lost_samples).text);
}

static void report_totals_so_far(void *context)
{
    struct continuous *continuous = context;
    report_totals(continuous, outbox_counts(continuous->outbox));
}

static void repeat(struct continuous *continuous, void (*run)(void *context), int64_t interval_ns)
{
    loop_add_task(&continuous->loop, (struct loop_task){.run = run,
                                                        .context = continuous,
                                                        .delay_ns = interval_ns,
                                                        .interval_ns = interval_ns,
                                                        .fixed_rate = true});
}

struct error *push_continuously(struct recorder *recorder, struct loop_limits limits,
                                const struct continuous_options *options, bool *complete)
{
    struct continuous continuous = {.options = options};
    struct error *error =
        outbox_open(options->server, options->queue_bytes, options->warnings, &continuous.outbox);
    if (error)
        return error;

    struct loop *loop = &continuous.loop;
    loop_init(loop, recorder, limits);
    loop_follow_restarts(loop, options->pids, options->pid_count, options->pid_file,
                         options->warnings);
    repeat(&continuous, send_profile, options->interval_ns);
    repeat(&continuous, report_totals_so_far, TOTALS_INTERVAL_NS);
    warnings_add(options->warnings, "sending to %s every %g s", server_name(options->server),
                 (double)options->interval_ns / NS_PER_SECOND);
    loop_run(loop);
    send_profile(&continuous);

    struct outbox_counts sent = outbox_close(continuous.outbox, FLUSH_NS);
    report_totals(&continuous, sent);
    *complete = !sent.dropped && !continuous.unpackable && !loop->taken.unreadable_children;
    loop_deinit(loop);
    return NULL;
}
