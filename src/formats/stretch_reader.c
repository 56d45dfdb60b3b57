#include "formats/stretch_reader.h"

#include "base/clock.h"
#include "profile/copy.h"

/* The earliest start is known only once all are read, and a pipe can't be read twice. */
struct holder {
    struct profile_sink sink;
    VECTOR(struct held_profile {
        struct profile profile;
        char *source;
    })
    held;
    int64_t start_ns, end_ns;
};

static struct error *hold(struct profile_sink *sink, struct profile *profile)
{
    struct holder *holder = container_of(sink, struct holder, sink);
    struct error *error = profile_check_times(profile);
    if (error)
        return error;
    if (profile->start_ns && (!holder->start_ns || profile->start_ns < holder->start_ns))
        holder->start_ns = profile->start_ns;
    struct held_profile held = {.source = str_dup(str_of(sink->source))};
    error = profile_copy(profile, &held.profile);
    vector_push(&holder->held, held);
    return error;
}

/* The stretch in the times of a profile that starts `delay_ns` after the earliest. */
static struct stretch own_stretch(struct stretch stretch, int64_t delay_ns)
{
    if (stretch.until_ns && stretch.until_ns <= delay_ns)
        return (struct stretch){.inverted = !stretch.inverted};
    stretch.since_ns = stretch.since_ns > delay_ns ? stretch.since_ns - delay_ns : 0;
    stretch.until_ns -= stretch.until_ns ? delay_ns : 0;
    return stretch;
}

static struct error *pass_on(struct holder *holder, const struct held_profile *held,
                             struct stretch stretch, struct profile_sink *sink, bool *has_any)
{
    int64_t delay_ns = held->profile.start_ns ? held->profile.start_ns - holder->start_ns : 0;
    delay_ns = delay_ns < TIME_LOG_LATEST_NS ? delay_ns : TIME_LOG_LATEST_NS;
    if (delay_ns + time_log_end(&held->profile.log) > holder->end_ns)
        holder->end_ns = delay_ns + time_log_end(&held->profile.log);
    struct profile part;
    struct error *error = profile_cut(&held->profile, own_stretch(stretch, delay_ns), &part);
    if (!error && profile_row_count(&part)) {
        /* Times mean the same whichever files are left. */
        time_log_delay(&part.log, delay_ns);
        part.start_ns -= delay_ns;
        *has_any = true;
        sink->source = held->source;
        error = sink->take(sink, &part);
        sink->source = NULL;
    }
    profile_deinit(&part);
    return error;
}

struct error *format_read_stretch(char *const *paths, int count, struct stretch stretch,
                                  struct profile_sink *sink)
{
    struct holder holder = {.sink = {.take = hold, .warnings = sink->warnings}};
    struct error *error = NULL;
    for (int i = 0; !error && i < count; i++)
        error = format_read_path(paths[i], &holder.sink);
    bool has_any = false;
    vector_each (held, &holder.held) {
        if (!error)
            error = pass_on(&holder, held, stretch, sink, &has_any);
        profile_deinit(&held->profile);
        free(held->source);
    }
    vector_deinit(&holder.held);
    if (error || has_any)
        return error;
    return error_new("no sample was taken %s that stretch; the profile lasts %.3f s",
                     stretch.inverted ? "outside" : "in", (double)holder.end_ns / NS_PER_SECOND);
}
