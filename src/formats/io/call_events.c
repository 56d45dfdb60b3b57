#include "formats/io/call_events.h"

static size_t calls_kept(const function_chain *open, const function_chain *next,
                         const struct time_run *last, const struct time_run *run)
{
    if (time_run_end(last) != run->start_ns || last->request != run->request)
        return 0;
    size_t kept = 0;
    while (kept < open->count && kept + run->entered < next->count &&
           open->items[kept] == next->items[kept])
        kept++;
    return kept;
}

void call_events_play(const struct profile *tree, const struct time_run *runs, size_t count,
                      struct call_listener *listener)
{
    function_chain open = {0}, next = {0};
    for (size_t i = 0; i <= count; i++) {
        next.count = 0;
        if (i < count)
            profile_chain(tree, tree->samples.items[runs[i].sample].node, &next);
        size_t kept = i > 0 && i < count ? calls_kept(&open, &next, &runs[i - 1], &runs[i]) : 0;
        while (open.count > kept)
            listener->call(listener, false, open.items[--open.count], time_run_end(&runs[i - 1]));
        for (size_t depth = kept; depth < next.count; depth++) {
            listener->call(listener, true, next.items[depth], runs[i].start_ns);
            vector_push(&open, next.items[depth]);
        }
    }
    vector_deinit(&open);
    vector_deinit(&next);
}

char *time_thread_title(const struct time_thread *thread)
{
    struct str name = thread->name.size ? thread->name : STR("thread");
    return thread->tid ? xasprintf("%.*s %d", STR_ARG(name), thread->tid) : str_dup(name);
}
