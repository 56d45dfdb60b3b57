/* A thread's runs as calls that begin and end, which is how flame charts take them. */
#pragma once

#include "profile/profile.h"

struct call_listener {
    /* Calls are properly nested, and times never go back. */
    void (*call)(struct call_listener *listener, bool begins, uint32_t function, int64_t time_ns);
};

/* `runs` are one thread's, in order. A gap, or another request, ends every call. */
void call_events_play(const struct profile *tree, const struct time_run *runs, size_t count,
                      struct call_listener *listener);

/* "redis-server 7322", or as much of that as is known. Release it with free(). */
char *time_thread_title(const struct time_thread *thread);
