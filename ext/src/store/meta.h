/* The JSON file that is saved beside a run, and says which request it was and how it ended. */
#pragma once

#include "profile/profile.h"
#include "store/labels.h"

/* All zeros is empty. */
struct meta {
    /* The request's method, path, host and script, where known. */
    struct labels request;
    /* What the program has said: the job's name, and the labels from xhprof_label(). */
    struct labels labels;
    /* The keys of the query string, as JSON strings with commas between them. */
    struct buffer query_keys;
    bool is_web;
};

/* How a request or a job ended. */
struct outcome {
    /* The signal that is killing the process, or 0. */
    int signal;
    bool is_fatal, is_out_of_memory;
    /* The process is being killed, so a response that hasn't begun will never be sent. */
    bool is_killed;
    /* A job has ended and the program goes on, so there is no exit status. */
    bool goes_on;
};

/* Notes the request. Call before the program runs, since it can change what is noted. */
void meta_init(struct meta *meta);
void meta_deinit(struct meta *meta);

/* Appends the file's content. */
void meta_encode(const struct meta *meta, const struct profile *profile, struct outcome outcome,
                 struct buffer *json);
