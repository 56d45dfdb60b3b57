#include "profile/stalls.h"

#include <math.h>

#include "profile/thread_calls.h"

/* A call is a stall only if chance would give a streak like it this rarely in the recording. */
#define MOST_CHANCE 1e-4

/* With fewer brief streaks, and no return after a single sample, a call isn't routine. */
enum { FEWEST_BRIEF_STREAKS = 4 };

struct finder {
    const struct profile *profile;
    int64_t least_ns;
    struct thread_calls calls;
    stall_list *stalls;
    int64_t *call_ns, *sample_ns; /* scratch, all zero between uses */
};

/* The runs from `first` up to `end`, of the thread at hand. */
struct span {
    size_t first, end;
};

static int64_t span_ns(const struct finder *finder, struct span span)
{
    const struct time_run *runs = finder->calls.runs;
    return time_run_end(&runs[span.end - 1]) - runs[span.first].start_ns;
}

static double span_samples(const struct finder *finder, struct span span)
{
    double count = 0;
    for (size_t i = span.first; i < span.end; i++)
        count += finder->calls.runs[i].count;
    return count;
}

static double span_sightings(const struct finder *finder, struct span span)
{
    double count = 0;
    for (size_t i = span.first; i < span.end; i++)
        count += thread_calls_sightings(&finder->calls, i);
    return count;
}

/* Sampling sees up to a period less than there was, and mustn't lose a stall at the limit by that.
 * But one or two samples prove nothing. */
static bool is_long(const struct finder *finder, struct span span)
{
    int64_t length_ns = span_ns(finder, span);
    if (length_ns < finder->least_ns - finder->least_ns / 8)
        return false;
    double count = span_samples(finder, span);
    if (count == 0)
        return length_ns >= finder->least_ns;
    /* Where most rounds were missed, what happened between the others is a guess. */
    double seen_ns = count * (double)finder->profile->period_ns;
    if (seen_ns > 0 && seen_ns < (double)finder->least_ns / 2)
        return false;
    return count >= 2 && length_ns >= 2 * finder->profile->log.grain_ns &&
           (double)length_ns * (1 + 1 / count) > (double)finder->least_ns;
}

/* Explaining. */

static uint32_t deepest_call_with_most(struct finder *finder, struct span span, int64_t *most_ns)
{
    const struct thread_calls *calls = &finder->calls;
    const struct call *tree = calls->tree.items;
    int64_t total_ns = 0;
    for (size_t i = span.first; i < span.end; i++) {
        total_ns += calls->runs[i].length_ns;
        for (uint32_t at = thread_calls_leaf(calls, i); at != ROOT_CALL; at = tree[at].parent)
            finder->call_ns[at] += calls->runs[i].length_ns;
    }
    /* If no chain holds most of the time, the outermost call that holds the most is taken. */
    uint32_t best = ROOT_CALL;
    *most_ns = -1;
    for (size_t i = span.first; i < span.end; i++) {
        for (uint32_t at = thread_calls_leaf(calls, i); at != ROOT_CALL; at = tree[at].parent) {
            int64_t ns = finder->call_ns[at];
            finder->call_ns[at] = 0;
            if (ns > total_ns / 2 ? *most_ns <= total_ns / 2 || tree[at].depth > tree[best].depth
                                  : tree[at].depth == 1 && ns > *most_ns) {
                best = at;
                *most_ns = ns;
            }
        }
    }
    return best;
}

static uint32_t longest_sample_within(struct finder *finder, struct span span, uint32_t call)
{
    const struct thread_calls *calls = &finder->calls;
    uint32_t best = NO_ID;
    for (size_t i = span.first; i < span.end; i++) {
        uint32_t sample = calls->runs[i].sample;
        if (thread_calls_at(calls, i, calls->tree.items[call].depth) != call)
            continue;
        finder->sample_ns[sample] += calls->runs[i].length_ns;
        if (best == NO_ID || finder->sample_ns[sample] > finder->sample_ns[best])
            best = sample;
    }
    for (size_t i = span.first; i < span.end; i++)
        finder->sample_ns[calls->runs[i].sample] = 0;
    return best;
}

/* Whether nothing is known of the time just before this run, with `call` on both sides of it. */
static bool follows_hole_in(const struct thread_calls *calls, size_t run, uint32_t call)
{
    uint32_t depth = calls->tree.items[call].depth;
    return run > 0 && run < calls->run_count &&
           calls->runs[run].start_ns > time_run_end(&calls->runs[run - 1]) &&
           thread_calls_at(calls, run - 1, depth) == call &&
           thread_calls_at(calls, run, depth) == call;
}

static void add_stall(struct finder *finder, struct span span)
{
    const struct profile *profile = finder->profile;
    const struct time_run *runs = finder->calls.runs;
    struct stall stall = {.start_ns = runs[span.first].start_ns,
                          .length_ns = span_ns(finder, span),
                          .thread = runs[span.first].thread,
                          .request = runs[span.first].request,
                          .began_earlier = span.first == 0 && runs[0].count,
                          .is_unfinished = span.end == finder->calls.run_count && runs[0].count};
    uint32_t call = deepest_call_with_most(finder, span, &stall.node_ns);
    stall.borders_hole = follows_hole_in(&finder->calls, span.first, call) ||
                         follows_hole_in(&finder->calls, span.end, call);
    stall.sample = longest_sample_within(finder, span, call);
    stall.node = profile->samples.items[stall.sample].node;
    while (finder->calls.of_node[stall.node] != call)
        stall.node = profile->nodes.items[stall.node].parent;
    for (size_t i = span.first; i < span.end; i++)
        if (profile->samples.items[runs[i].sample].state == RUN_STATE_WAITING)
            stall.waiting_ns += runs[i].length_ns;
    vector_push(finder->stalls, stall);
}

/* Judging. */

static bool is_routine(const struct call_habits *habits)
{
    return habits->quick_returns > 0 || habits->brief_streaks >= FEWEST_BRIEF_STREAKS;
}

/* If short calls take a share p of a thread's time, then p of the gaps between their streaks last
 * one sample, and a streak goes on with the chance p. Real stalls hardly change the gaps, so p is
 * judged from those, as a beta distribution. */
static bool is_beyond_chance(const struct call_habits *habits, double samples)
{
    double quick = habits->quick_returns + 0.5;
    double slow = habits->streaks - 1 - habits->quick_returns + 0.5, steps = samples - 1;
    double log_chance =
        lgamma(quick + steps) - lgamma(quick) + lgamma(quick + slow) - lgamma(quick + slow + steps);
    return steps > 0 && log_chance + log(habits->streaks) < log(MOST_CHANCE);
}

/* A recording starts a new run whenever a waiting thread has woken, so such a run is one wait. */
static bool is_one_wait(const struct finder *finder, struct span span)
{
    const struct time_run *run = &finder->calls.runs[span.first];
    return span.end - span.first == 1 && run->entered &&
           finder->profile->samples.items[run->sample].state == RUN_STATE_WAITING;
}

static bool mostly_runs_itself(const struct finder *finder, struct span span, uint32_t call)
{
    int64_t self_ns = 0;
    for (size_t i = span.first; i < span.end; i++)
        if (thread_calls_leaf(&finder->calls, i) == call)
            self_ns += finder->calls.runs[i].length_ns;
    return self_ns > span_ns(finder, span) / 2;
}

static void search_callees(struct finder *finder, struct span span, uint32_t depth);

/* The thread was within `call` for the whole span, which is long. */
static void judge_streak(struct finder *finder, struct span span, uint32_t call)
{
    const struct thread_calls *calls = &finder->calls;
    const struct call_habits *habits = &calls->habits[call];
    /* A call that the thread is never seen outside of may be a loop over short jobs. */
    bool may_be_loop = habits->is_loop || (habits->is_never_left && !calls->has_loop);
    if (is_one_wait(finder, span) || (!may_be_loop && !is_routine(habits))) {
        add_stall(finder, span);
        return;
    }

    /* Short calls just before and after a stall lengthen its streak, so its own call, further in,
     * has the better times. */
    size_t earlier = finder->stalls->count;
    search_callees(finder, span, calls->tree.items[call].depth + 1);
    int64_t length_ns = span_ns(finder, span), rest_ns = length_ns;
    for (size_t i = earlier; i < finder->stalls->count; i++)
        rest_ns -= finder->stalls->items[i].length_ns;
    bool found_none = finder->stalls->count == earlier;
    if (habits->is_loop || (!found_none && (may_be_loop || rest_ns < finder->least_ns)))
        return;
    double rest = span_sightings(finder, span) * (double)rest_ns / (double)length_ns;
    if (may_be_loop ? mostly_runs_itself(finder, span, call) : is_beyond_chance(habits, rest)) {
        finder->stalls->count = earlier;
        add_stall(finder, span);
    }
}

/* Judges each long streak of one call at this depth. */
static void search_callees(struct finder *finder, struct span span, uint32_t depth)
{
    enum { DEEPEST = 1000 }; /* which bounds our own stack */
    const struct thread_calls *calls = &finder->calls;
    for (size_t first = span.first, end; first < span.end && depth < DEEPEST; first = end) {
        uint32_t call = thread_calls_at(calls, first, depth);
        end = first + 1;
        while (call != NO_ID && end < span.end && calls->kept_depths[end] >= depth)
            end++;
        if (call != NO_ID && is_long(finder, (struct span){first, end}))
            judge_streak(finder, (struct span){first, end}, call);
    }
}

static void search_thread(struct finder *finder)
{
    const struct thread_calls *calls = &finder->calls;
    for (size_t first = 0, end; first < calls->run_count; first = end) {
        uint32_t request = calls->runs[first].request;
        bool is_idle = thread_calls_is_idle(calls, first);
        end = first + 1;
        while (end < calls->run_count && calls->runs[end].request == request &&
               thread_calls_is_idle(calls, end) == is_idle)
            end++;
        struct span span = {first, end};
        if (is_idle || !is_long(finder, span))
            continue;
        if (thread_calls_is_in_request(calls, first))
            add_stall(finder, span);
        else
            search_callees(finder, span, 1);
    }
}

static int compare_stalls(const void *left, const void *right)
{
    const struct stall *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->thread, b->thread);
}

void profile_find_stalls(const struct profile *profile, int64_t least_ns, stall_list *stalls)
{
    stalls->count = 0;
    if (profile->log.runs.count == 0)
        return;
    struct finder finder = {.profile = profile, .least_ns = least_ns, .stalls = stalls};
    struct time_tracks tracks;
    time_tracks_init(&tracks, &profile->log);
    thread_calls_init(&finder.calls, profile);
    finder.call_ns = xcalloc(finder.calls.tree.count, sizeof *finder.call_ns);
    finder.sample_ns = xcalloc(profile->samples.count, sizeof *finder.sample_ns);
    for (size_t thread = 0; thread < profile->log.threads.count; thread++) {
        size_t first = tracks.first[thread];
        thread_calls_study(&finder.calls, &tracks.runs[first], tracks.first[thread + 1] - first);
        search_thread(&finder);
    }
    vector_sort(stalls, compare_stalls);
    free(finder.sample_ns);
    free(finder.call_ns);
    thread_calls_deinit(&finder.calls);
    time_tracks_deinit(&tracks);
}
