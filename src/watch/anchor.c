#include "watch/anchor.h"

static uint64_t hash_calls(const struct profile *profile, const function_chain *chain, size_t depth)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < depth && i < chain->count; i++) {
        struct str name = profile_name(profile, chain->items[i]);
        hash = hash * 31 + hash_bytes(name.data, name.size);
    }
    return hash;
}

static int64_t request_start(const struct profile *profile, uint32_t id)
{
    const struct time_request *request = time_log_request(&profile->log, id);
    return request && request->method.size ? request->start_ns : 0;
}

static void read_chain(const struct profile *profile, const struct time_run *run,
                       function_chain *chain)
{
    profile_chain(profile, profile->samples.items[run->sample].node, chain);
}

struct anchor anchor_of(const struct profile *profile, const struct stall *stall)
{
    const struct time_thread *thread = &profile->log.threads.items[stall->thread];
    struct anchor anchor = {.pid = thread->pid,
                            .tid = thread->tid,
                            .request_start_ns = request_start(profile, stall->request)};
    if (anchor.request_start_ns)
        return anchor;
    function_chain common = {0}, chain = {0};
    profile_chain(profile, stall->node, &common);
    vector_each (run, &profile->log.runs) {
        int64_t age_ns = run->start_ns - stall->start_ns;
        if (run->thread != stall->thread || age_ns < 0 || age_ns >= stall->length_ns)
            continue;
        read_chain(profile, run, &chain);
        size_t same = 0;
        while (same < common.count && same < chain.count && common.items[same] == chain.items[same])
            same++;
        common.count = same;
    }
    anchor.depth = common.count;
    anchor.hash = hash_calls(profile, &common, common.count);
    vector_deinit(&common);
    vector_deinit(&chain);
    return anchor;
}

bool anchor_find_end(const struct anchor *anchor, const struct profile *profile, int64_t *end_ns)
{
    function_chain chain = {0};
    bool has_left = false;
    vector_each (run, &profile->log.runs) {
        const struct time_thread *thread = &profile->log.threads.items[run->thread];
        if (thread->tid != anchor->tid || thread->pid != anchor->pid ||
            time_run_end(run) <= *end_ns)
            continue;
        read_chain(profile, run, &chain);
        has_left = request_start(profile, run->request) != anchor->request_start_ns ||
                   hash_calls(profile, &chain, anchor->depth) != anchor->hash;
        if (has_left)
            break;
        *end_ns = time_run_end(run);
    }
    vector_deinit(&chain);
    return has_left;
}
