#include "profile/stretch.h"

#include <math.h>

#include "base/clock.h"
#include "profile/copy.h"

struct error *profile_check_times(const struct profile *profile)
{
    if (profile->log.runs.count || profile_row_count(profile) == 0)
        return NULL;
    return error_new("the profile doesn't say when its samples were taken; 'xhstack record' keeps "
                     "that in a .pb.gz file, as do 'run --sample' and 'run --timeline'");
}

static bool has_untimed_samples(const struct profile *profile)
{
    int metric = profile_find_metric(profile, METRIC_SAMPLES);
    double untimed = 0;
    for (size_t row = 0; metric >= 0 && row < profile->samples.count; row++)
        untimed += (double)profile_values(profile, row)[metric];
    vector_each (run, &profile->log.runs)
        untimed -= run->count;
    return untimed > 0;
}

void profile_note_time_limits(struct profile *profile)
{
    const struct time_log *log = &profile->log;
    if (log->grain_ns) {
        char *note = xasprintf("the timeline grew too long, and keeps one sample for every %lld "
                               "ms; the sums for the whole time are exact",
                               (long long)(log->grain_ns / NS_PER_MS));
        profile_add_note(profile, str_of(note));
        free(note);
    }
    if (log->is_full)
        profile_add_note(profile, STR("too many threads: the timeline ends early"));
    else if (log->runs.count && !log->grain_ns && has_untimed_samples(profile))
        profile_add_note(profile, STR("some samples have no time, and are not in the timeline"));
}

/* What a run counts for among those of its sample. */
static double weight(const struct time_run *run)
{
    return run->count ? run->count : (double)run->length_ns;
}

/* A run's samples are taken to be evenly spread, the first at its start. */
static uint32_t samples_before(const struct time_run *run, int64_t time_ns)
{
    if (time_ns <= run->start_ns)
        return 0;
    if (time_ns >= time_run_end(run))
        return run->count;
    __int128 scaled = (__int128)(time_ns - run->start_ns) * run->count;
    return (uint32_t)((scaled + run->length_ns - 1) / run->length_ns);
}

static int64_t time_of_sample(const struct time_run *run, uint32_t index)
{
    return run->start_ns + (int64_t)((__int128)run->length_ns * index / run->count);
}

/* Returns false if nothing of the run lies between the two times. */
static bool clip(struct time_run *run, int64_t since_ns, int64_t until_ns)
{
    int64_t start_ns = run->start_ns, end_ns = time_run_end(run);
    if (run->count) {
        uint32_t first = samples_before(run, since_ns), last = samples_before(run, until_ns);
        if (first >= last)
            return false;
        start_ns = time_of_sample(run, first);
        end_ns = time_of_sample(run, last);
        run->count = last - first;
    } else {
        if (start_ns >= until_ns || (end_ns <= since_ns && start_ns < since_ns))
            return false;
        start_ns = start_ns > since_ns ? start_ns : since_ns;
        end_ns = end_ns < until_ns ? end_ns : until_ns;
    }
    if (start_ns > run->start_ns)
        run->entered = 0;
    run->start_ns = start_ns;
    run->length_ns = end_ns - start_ns;
    return true;
}

/* A reading holds until the next, so a thread's last one before a part that is kept moves to the
 * start of that part. */
static void clip_memory(struct time_log *to, const struct time_log *from, struct stretch stretch)
{
    int64_t start_ns = stretch.inverted ? stretch.until_ns : stretch.since_ns;
    size_t *moved = xcalloc(from->threads.count + 1, sizeof *moved); /* indexes, each plus one */
    vector_each (memory, &from->memory) {
        size_t *own = &moved[memory->thread];
        if ((memory->time_ns >= stretch.since_ns && memory->time_ns < stretch.until_ns) !=
            stretch.inverted) {
            vector_push(&to->memory, *memory);
        } else if (*own && memory->time_ns < start_ns) {
            to->memory.items[*own - 1].bytes = memory->bytes;
        } else if (memory->time_ns < start_ns && start_ns < TIME_LOG_LATEST_NS) {
            vector_push(&to->memory, (struct time_memory){start_ns, memory->bytes, memory->thread});
            *own = to->memory.count;
        }
    }
    free(moved);
}

/* `to` starts as a shallow copy of `from`, and gets runs and memory of its own. */
static void clip_log(struct time_log *to, const struct time_log *from, struct stretch stretch)
{
    memset(&to->runs, 0, sizeof to->runs);
    memset(&to->memory, 0, sizeof to->memory);
    vector_each (run, &from->runs) {
        struct time_run before = *run, within = *run, after = *run;
        if (stretch.inverted && clip(&before, 0, stretch.since_ns))
            vector_push(&to->runs, before);
        if (!stretch.inverted && clip(&within, stretch.since_ns, stretch.until_ns))
            vector_push(&to->runs, within);
        if (stretch.inverted && clip(&after, stretch.until_ns, INT64_MAX))
            vector_push(&to->runs, after);
    }
    clip_memory(to, from, stretch);
}

static double *weigh_samples(const struct profile *profile)
{
    double *weights = xcalloc(profile->samples.count, sizeof *weights);
    vector_each (run, &profile->log.runs)
        weights[run->sample] += weight(run);
    return weights;
}

/* Halves round up within a stretch and down outside it, so that the two add up. */
static int64_t share_of(int64_t value, double part, double whole, bool inverted)
{
    if (part == whole)
        return value;
    double exact = fmax(fmin((double)value * part / whole, 0x1p62), -0x1p62);
    return (int64_t)(inverted ? ceil(exact - 0.5) : floor(exact + 0.5));
}

/* Gives `view` values of its own, for its clipped log. Returns which samples are left. */
static bool *share_values(struct profile *view, const struct profile *profile, bool inverted)
{
    double *parts = weigh_samples(view), *wholes = weigh_samples(profile);
    bool *wanted = xcalloc(profile->samples.count, sizeof *wanted);
    int counted = profile_find_metric(profile, METRIC_SAMPLES);
    vector_each (run, &view->log.runs) {
        wanted[run->sample] = true;
        if (run->count && counted >= 0 && profile_values(profile, run->sample)[counted] > 0)
            wholes[run->sample] = (double)profile_values(profile, run->sample)[counted];
    }
    memset(&view->values, 0, sizeof view->values);
    for (size_t row = 0; row < profile->samples.count; row++)
        for (size_t i = 0; i < profile->metric_count; i++)
            vector_push(&view->values, share_of(profile_values(profile, row)[i], parts[row],
                                                wholes[row], inverted));
    free(wholes);
    free(parts);
    return wanted;
}

/* A trace's log doesn't say when short calls were made, so its sums can't be shared out. But the
 * runs' own lengths are exact. Returns which samples are left. */
static bool *time_values(struct profile *view, struct profile *part)
{
    view->metrics[0] = part->metrics[0] = (struct metric){METRIC_WALL_TIME, UNIT_MICROSECONDS};
    view->metric_count = part->metric_count = 1;
    profile_add_note(part, STR("a stretch of a trace has only wall time, and calls that are too "
                               "short for the timeline count for their callers"));
    double *lengths = weigh_samples(view), sum_ns = 0;
    bool *wanted = xcalloc(view->samples.count, sizeof *wanted);
    memset(&view->values, 0, sizeof view->values);
    for (size_t row = 0; row < view->samples.count; row++) {
        int64_t before = llround(sum_ns / NS_PER_US);
        sum_ns += lengths[row];
        vector_push(&view->values, llround(sum_ns / NS_PER_US) - before);
        wanted[row] = lengths[row] > 0;
    }
    free(lengths);
    return wanted;
}

static void set_duration(struct profile *part, const struct profile *profile,
                         struct stretch stretch)
{
    int64_t end_ns = time_log_end(&profile->log);
    if (profile->duration_ns > end_ns)
        end_ns = profile->duration_ns;
    int64_t within_ns = (stretch.until_ns < end_ns ? stretch.until_ns : end_ns) - stretch.since_ns;
    within_ns = within_ns > 0 ? within_ns : 0;
    part->duration_ns = stretch.inverted ? end_ns - within_ns : within_ns;

    uint64_t rounds;
    if (!end_ns || !str_to_u64(profile_fact(profile, STR("rounds")), 10, &rounds))
        return;
    char *text = xasprintf("%.0f", (double)rounds * (double)part->duration_ns / (double)end_ns);
    profile_set_fact(part, STR("rounds"), str_of(text));
    free(text);
}

struct error *profile_cut(const struct profile *profile, struct stretch stretch,
                          struct profile *part)
{
    if (!stretch.until_ns)
        stretch.until_ns = INT64_MAX;
    profile_init_like(part, profile, profile->shape);
    struct error *error = profile_check_times(profile);
    if (error)
        return error;
    if (!stretch.inverted && !stretch.since_ns && stretch.until_ns >= time_log_end(&profile->log))
        return profile_copy_rows(part, profile, NULL);

    struct profile view = *profile;
    clip_log(&view.log, &profile->log, stretch);
    bool is_trace = profile->log.runs.count && profile->log.runs.items[0].count == 0 &&
                    profile_find_metric(profile, METRIC_CALLS) >= 0;
    bool *wanted =
        is_trace ? time_values(&view, part) : share_values(&view, profile, stretch.inverted);
    error = profile_copy_rows(part, &view, wanted);
    set_duration(part, profile, stretch);
    if (profile->log.grain_ns)
        profile_add_note(part, STR("the timeline is coarse, so a stretch's shares are estimates"));
    else if (has_untimed_samples(profile))
        profile_add_note(part, STR("some samples have no time, and are left out"));
    free(wanted);
    vector_deinit(&view.values);
    vector_deinit(&view.log.runs);
    vector_deinit(&view.log.memory);
    return error;
}

void profile_start_at_first_run(struct profile *profile)
{
    int64_t first_ns = profile->log.runs.count ? INT64_MAX : 0;
    vector_each (run, &profile->log.runs)
        first_ns = run->start_ns < first_ns ? run->start_ns : first_ns;
    vector_each (run, &profile->log.runs)
        run->start_ns -= first_ns;
    vector_each (memory, &profile->log.memory)
        memory->time_ns = memory->time_ns > first_ns ? memory->time_ns - first_ns : 0;
    if (profile->start_ns)
        profile->start_ns += first_ns;
}
