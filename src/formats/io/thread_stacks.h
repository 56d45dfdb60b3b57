/* Building a profile from threads' stacks, which logs and dumps give leaf first. */
#pragma once

#include "profile/profile.h"

/* Any of the three may be empty. */
struct thread_labels {
    struct str pid, tid, name;
};

/* An empty tree that counts samples. */
void thread_stacks_init(struct profile *profile);

/* Returns the label set for a thread. Past MAX_LABELLED_THREADS, further threads lose their ids and
 * keep only their name, so that memory stays flat however many threads come and go. */
uint32_t thread_stacks_labels(struct profile *profile, struct thread_labels labels);

/* A frame as a log or a dump gives it. Any of it may be unknown. */
struct logged_frame {
    enum code_kind kind;
    struct str function, module, file;
    uint32_t line, first_line;
};

/* Returns the frame's location. A log may say more of a function in one stack than in another, so
 * the frame goes to a known function of its name unless something tells them apart. */
uint32_t thread_stacks_frame(struct profile *profile, const struct logged_frame *frame);

/* The same, for a frame whose file and line come after the rest of it. */
uint32_t thread_stacks_place(struct profile *profile, uint32_t location, struct str file,
                             uint32_t line);

/* The locations that mark a truncated stack and an idle PHP worker. A recording uses the same
 * names. */
uint32_t thread_stacks_truncated(struct profile *profile, struct str reason);
uint32_t thread_stacks_idle(struct profile *profile);

/* Counts the stack `count` times, and empties it; its items stay, root first. `sample` gives the
 * labels and the state. */
struct error *thread_stacks_add(struct profile *profile, location_chain *leaf_first,
                                struct sample sample, int64_t count) MUST_USE;
