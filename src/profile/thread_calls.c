#include "profile/thread_calls.h"

#include "profile/wait_names.h"

enum {
    BRIEF_SAMPLES = 2,
    /* A loop reaches its own waits through a few wrappers, and a job's through more frames. */
    MOST_WRAPPERS = 3,
};

/* A busy server may never be seen asleep, but it is seen asking for more work. */
static const char event_waits[] =
    "epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect accept accept4";

struct sample_traits {
    bool is_idle;
    uint32_t event_wait; /* the outermost call in its chain that is one of those, or NO_ID */
};

/* A node comes after its parent. */
uint32_t common_node(const struct profile *profile, uint32_t a, uint32_t b)
{
    while (a != b && a != NO_ID && b != NO_ID) {
        if (a > b)
            a = profile->nodes.items[a].parent;
        else
            b = profile->nodes.items[b].parent;
    }
    return a == b ? a : NO_ID;
}

/* As a pool's thread does in a condition variable, unless that is part of a lock or of a job. */
static bool chain_awaits_work(const struct profile *profile, uint32_t node)
{
    bool awaits = false;
    for (size_t depth = 0; node != NO_ID; node = profile->nodes.items[node].parent, depth++) {
        struct str name = profile_name(profile, profile->nodes.items[node].function);
        if (depth == WAITING_FRAMES && !awaits)
            break;
        if (name.size == 0)
            continue;
        if (function_is_at_work(name) || (depth < WAITING_FRAMES && function_takes_a_lock(name)))
            return false;
        /* It may have been signalling one instead. */
        awaits |= function_awaits_work(name) && !str_contains(name, STR("cond_signal")) &&
                  !str_contains(name, STR("cond_broadcast"));
    }
    return awaits;
}

static uint32_t *build_tree(struct thread_calls *calls)
{
    const struct profile *profile = calls->profile;
    struct id_map ids = {0};
    VECTOR(uint32_t) waits = {0};
    vector_push(&calls->tree, (struct call){NO_ID, 0, NO_ID});
    vector_push(&waits, NO_ID);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct node node = profile->nodes.items[i];
        uint32_t parent = node.parent == NO_ID ? ROOT_CALL : calls->of_node[node.parent];
        uint32_t fresh = (uint32_t)calls->tree.count;
        calls->of_node[i] = id_map_intern(&ids, id_pair(parent, node.function), fresh);
        if (calls->of_node[i] != fresh)
            continue;
        vector_push(&calls->tree,
                    (struct call){parent, calls->tree.items[parent].depth + 1, node.function});
        bool is_wait = waits.items[parent] == NO_ID &&
                       str_is_one_of(profile_name(profile, node.function), event_waits);
        vector_push(&waits, is_wait ? fresh : waits.items[parent]);
    }
    id_map_deinit(&ids);
    return waits.items;
}

void thread_calls_init(struct thread_calls *calls, const struct profile *profile)
{
    *calls = (struct thread_calls){
        .profile = profile,
        .of_node = xcalloc(profile->nodes.count, sizeof *calls->of_node),
        .kept_depths = xcalloc(profile->log.runs.count, sizeof *calls->kept_depths),
        .traits = xcalloc(profile->samples.count, sizeof *calls->traits),
    };
    uint32_t *waits = build_tree(calls);
    calls->habits = xcalloc(calls->tree.count, sizeof *calls->habits);
    for (size_t row = 0; row < profile->samples.count; row++) {
        struct sample sample = profile->samples.items[row];
        uint32_t wait = waits[calls->of_node[sample.node]];
        bool is_idle =
            label_set_value(&profile->label_sets.items[sample.label_set], LABEL_IDLE).size > 0;
        /* Other tools' logs don't say what is idle, nor do dumps, which have no period. */
        bool is_unjudged = sample.state == RUN_STATE_UNKNOWN ||
                           (sample.state == RUN_STATE_WAITING && !profile->period_ns);
        is_idle |= is_unjudged && (wait != NO_ID || chain_awaits_work(profile, sample.node));
        /* A wait that the recording didn't call idle is for an answer, and not for work. */
        if (!is_idle && sample.state == RUN_STATE_WAITING)
            wait = NO_ID;
        calls->traits[row] = (struct sample_traits){is_idle, wait};
    }
    free(waits);
}

void thread_calls_deinit(struct thread_calls *calls)
{
    vector_deinit(&calls->tree);
    vector_deinit(&calls->listed);
    free(calls->of_node);
    free(calls->kept_depths);
    free(calls->habits);
    free(calls->traits);
}

static uint32_t depth_of(const struct thread_calls *calls, uint32_t call)
{
    return calls->tree.items[call].depth;
}

static uint32_t parent_of(const struct thread_calls *calls, uint32_t call)
{
    return calls->tree.items[call].parent;
}

uint32_t thread_calls_at(const struct thread_calls *calls, size_t run, uint32_t depth)
{
    uint32_t call = thread_calls_leaf(calls, run);
    while (depth_of(calls, call) > depth)
        call = parent_of(calls, call);
    return depth_of(calls, call) == depth ? call : NO_ID;
}

uint32_t thread_calls_sightings(const struct thread_calls *calls, size_t run)
{
    const struct time_run *given = &calls->runs[run];
    int64_t grain_ns = calls->profile->log.grain_ns;
    if (!grain_ns || !given->count)
        return given->count;
    int64_t grains = (given->length_ns + grain_ns / 2) / grain_ns;
    return grains < 1 ? 1 : grains < given->count ? (uint32_t)grains : given->count;
}

static uint32_t common_caller(const struct thread_calls *calls, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (depth_of(calls, a) > depth_of(calls, b))
            a = parent_of(calls, a);
        else
            b = parent_of(calls, b);
    }
    return a;
}

/* Whether the run's wait is deep within something that the thread's event loop called. */
static bool is_within_a_job(const struct thread_calls *calls, size_t run)
{
    uint32_t wait = calls->traits[calls->runs[run].sample].event_wait;
    if (calls->home == NO_ID || wait == calls->home)
        return false;
    if (wait == NO_ID)
        wait = thread_calls_leaf(calls, run);
    uint32_t fork = depth_of(calls, common_caller(calls, wait, calls->home));
    uint32_t home = depth_of(calls, calls->home);
    return fork > 0 && home - fork <= MOST_WRAPPERS && depth_of(calls, wait) > home + 1;
}

bool thread_calls_is_in_request(const struct thread_calls *calls, size_t run)
{
    const struct time_request *request =
        time_log_request(&calls->profile->log, calls->runs[run].request);
    return request && ((request->method.size && request->start_ns) || calls->runs[run].count == 0);
}

bool thread_calls_is_idle(const struct thread_calls *calls, size_t run)
{
    return calls->traits[calls->runs[run].sample].is_idle && !is_within_a_job(calls, run) &&
           !thread_calls_is_in_request(calls, run);
}

static struct call_habits *habits_of(struct thread_calls *calls, uint32_t call)
{
    if (!calls->habits[call].is_listed)
        vector_push(&calls->listed, call);
    calls->habits[call].is_listed = true;
    return &calls->habits[call];
}

static void find_loops(struct thread_calls *calls)
{
    calls->home = NO_ID;
    calls->has_loop = false;
    for (size_t i = 0; i < calls->run_count; i++) {
        uint32_t wait = calls->traits[calls->runs[i].sample].event_wait;
        if (wait != NO_ID &&
            (calls->home == NO_ID || depth_of(calls, wait) < depth_of(calls, calls->home)))
            calls->home = wait;
    }
    for (size_t i = 0; i < calls->run_count; i++) {
        struct sample_traits traits = calls->traits[calls->runs[i].sample];
        if ((!traits.is_idle && traits.event_wait == NO_ID) || is_within_a_job(calls, i))
            continue;
        calls->has_loop = true;
        for (uint32_t call = thread_calls_leaf(calls, i);
             call != ROOT_CALL && !calls->habits[call].is_loop; call = parent_of(calls, call))
            habits_of(calls, call)->is_loop = true;
    }
}

/* How many samples would fit between a run and the one before. Where there are none, the thread
 * may have slept, or a filter may have taken them out. */
static uint64_t samples_missing(const struct thread_calls *calls, size_t run)
{
    const struct time_run *last = &calls->runs[run - 1];
    int64_t gap_ns = calls->runs[run].start_ns - time_run_end(last);
    uint32_t sightings = thread_calls_sightings(calls, run - 1);
    int64_t period_ns = sightings ? last->length_ns / sightings : 0;
    return gap_ns <= 0 ? 0 : 1 + (uint64_t)(period_ns ? gap_ns / period_ns : 1);
}

/* The innermost call that goes on from the run before. */
static uint32_t kept_call(const struct thread_calls *calls, size_t run)
{
    const struct time_run *now = &calls->runs[run];
    if (run == 0 || samples_missing(calls, run) > 0)
        return ROOT_CALL;
    uint32_t leaf = thread_calls_leaf(calls, run);
    uint32_t kept = common_caller(calls, leaf, thread_calls_leaf(calls, run - 1));
    while (kept != ROOT_CALL && depth_of(calls, leaf) - depth_of(calls, kept) < now->entered)
        kept = parent_of(calls, kept);
    return kept;
}

static void count_streaks(struct thread_calls *calls)
{
    uint64_t now = 0;
    uint32_t last = ROOT_CALL;
    for (size_t i = 0; i < calls->run_count; i++) {
        uint32_t kept = kept_call(calls, i);
        calls->kept_depths[i] = depth_of(calls, kept);
        for (uint32_t call = last; call != kept; call = parent_of(calls, call)) {
            struct call_habits *habits = &calls->habits[call];
            habits->brief_streaks += now > 0 && now - habits->entered_at <= BRIEF_SAMPLES;
            habits->left_at = now;
            habits->is_never_left = false;
        }
        now += i > 0 ? samples_missing(calls, i) : 0;
        last = thread_calls_leaf(calls, i);
        for (uint32_t call = last; call != kept; call = parent_of(calls, call)) {
            struct call_habits *habits = habits_of(calls, call);
            habits->quick_returns += habits->streaks++ && now > 0 && now - habits->left_at <= 1;
            habits->entered_at = now;
            habits->is_never_left = i == 0;
        }
        now += thread_calls_sightings(calls, i);
    }
}

void thread_calls_study(struct thread_calls *calls, const struct time_run *runs, size_t count)
{
    vector_each (call, &calls->listed)
        calls->habits[*call] = (struct call_habits){0};
    calls->listed.count = 0;
    calls->runs = runs;
    calls->run_count = count;
    find_loops(calls);
    count_streaks(calls);
}
