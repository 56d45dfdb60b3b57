#include "watch/onset.h"

#include "profile/thread_calls.h"

/* What a thread's latest runs have in common. */
struct thread_end {
    bool is_seen;
    uint32_t recent_node, usual_node;
    uint32_t request; /* of all the recent runs, or else NO_REQUEST */
    int64_t recent_ns, first_ns;
};

static void add_earlier_run(struct thread_end *end, const struct profile *ring,
                            const struct time_run *run, int64_t since_ns)
{
    uint32_t node = ring->samples.items[run->sample].node;
    if (!end->is_seen)
        *end = (struct thread_end){
            .is_seen = true, .recent_node = node, .usual_node = node, .request = run->request};
    end->usual_node = common_node(ring, end->usual_node, node);
    end->first_ns = run->start_ns;
    if (time_run_end(run) <= since_ns)
        return;
    end->recent_node = end->usual_node;
    end->recent_ns += run->length_ns;
    if (run->request != end->request)
        end->request = NO_REQUEST;
}

bool onset_is_possible(const struct profile *ring, int64_t usual_since_ns, int64_t since_ns,
                       int64_t now_ns)
{
    const struct time_log *log = &ring->log;
    struct thread_end *ends = xcalloc(log->threads.count, sizeof *ends);
    for (size_t i = log->runs.count; i-- > 0 && log->runs.items[i].start_ns >= usual_since_ns;)
        add_earlier_run(&ends[log->runs.items[i].thread], ring, &log->runs.items[i], since_ns);

    bool is_possible = false;
    for (const struct thread_end *end = ends; end < ends + log->threads.count; end++) {
        bool follows_long_run = end->first_ns > usual_since_ns + 2 * ring->period_ns;
        is_possible |=
            end->recent_ns >= now_ns - since_ns &&
            (end->request != NO_REQUEST || end->recent_node != end->usual_node || follows_long_run);
    }
    free(ends);
    return is_possible;
}
