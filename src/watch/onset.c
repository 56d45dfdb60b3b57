#include "watch/onset.h"

#define WHOLE_CHAIN SIZE_MAX

/* What a thread's latest runs have in common. */
struct thread_end {
    bool is_seen;
    bool is_one_wait;                 /* its last run is a new wait that fills the recent time */
    uint32_t node;                    /* of its last run */
    size_t recent_depth, usual_depth; /* how many of that one's calls the runs share */
    uint32_t request;                 /* of all the recent runs, or else NO_REQUEST */
    int64_t recent_ns, first_ns;
};

struct onset {
    const struct profile *ring;
    int64_t since_ns;
    function_chain chains[2]; /* scratch */
};

/* By functions, as a stall's call may move from line to line. */
static size_t shared_depth(struct onset *onset, uint32_t node, uint32_t other)
{
    if (node == other)
        return WHOLE_CHAIN;
    function_chain *a = &onset->chains[0], *b = &onset->chains[1];
    profile_chain(onset->ring, node, a);
    profile_chain(onset->ring, other, b);
    size_t depth = 0;
    while (depth < a->count && depth < b->count && a->items[depth] == b->items[depth])
        depth++;
    return depth;
}

static void add_earlier_run(struct onset *onset, struct thread_end *end, const struct time_run *run)
{
    uint32_t node = onset->ring->samples.items[run->sample].node;
    if (!end->is_seen)
        *end = (struct thread_end){.is_seen = true,
                                   .is_one_wait = run->entered && run->start_ns <= onset->since_ns,
                                   .node = node,
                                   .usual_depth = WHOLE_CHAIN,
                                   .request = run->request};
    size_t depth = shared_depth(onset, end->node, node);
    if (depth < end->usual_depth)
        end->usual_depth = depth;
    end->first_ns = run->start_ns;
    if (time_run_end(run) <= onset->since_ns)
        return;
    end->recent_depth = end->usual_depth;
    end->recent_ns += run->length_ns;
    if (run->request != end->request)
        end->request = NO_REQUEST;
}

bool onset_is_possible(const struct profile *ring, int64_t usual_since_ns, int64_t since_ns,
                       int64_t now_ns)
{
    const struct time_log *log = &ring->log;
    struct onset onset = {.ring = ring, .since_ns = since_ns};
    struct thread_end *ends = xcalloc(log->threads.count, sizeof *ends);
    /* Only each thread's own runs are in order, so an old one doesn't end the search. */
    for (size_t i = log->runs.count; i-- > 0;)
        if (log->runs.items[i].start_ns >= usual_since_ns)
            add_earlier_run(&onset, &ends[log->runs.items[i].thread], &log->runs.items[i]);

    bool is_possible = false;
    for (const struct thread_end *end = ends; end < ends + log->threads.count; end++) {
        bool follows_long_run = end->first_ns > usual_since_ns + 2 * ring->period_ns;
        is_possible |= end->recent_ns >= now_ns - since_ns &&
                       (end->request != NO_REQUEST || end->is_one_wait ||
                        end->recent_depth != end->usual_depth || follows_long_run);
    }
    vector_deinit(&onset.chains[0]);
    vector_deinit(&onset.chains[1]);
    free(ends);
    return is_possible;
}
