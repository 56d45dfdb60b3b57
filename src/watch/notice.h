/* The line that is printed for a stall. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/vector.h"

enum notice_format { NOTICE_TEXT, NOTICE_JSON };

enum outcome {
    OUTCOME_ENDED,
    OUTCOME_LASTING,
    OUTCOME_EXITED, /* its process ended during the stall */
};

/* Why a thread stalled. All zeroes is empty. */
struct cause {
    struct buffer words;   /* "in flock on cache.lock, held by worker 812", fit for a terminal */
    int64_t length_ns;     /* how much of the stall that explains */
    VECTOR(char *) frames; /* the chain, root first */
};

struct notice {
    int64_t start_ns; /* since the epoch */
    int64_t length_ns;
    int64_t explained_ns; /* the cause is that of this much of its beginning */
    enum outcome outcome;
    pid_t pid, tid;
    struct buffer thread_name;
    struct buffer request; /* "GET /cart"; empty for none */
    struct cause cause;
};

void notice_copy(const struct notice *notice, struct notice *copy);
void notice_deinit(struct notice *notice);
void cause_deinit(struct cause *cause);

/* The paths are NULL for files that were not saved. */
void notice_write(const struct notice *notice, enum notice_format format, const char *profile_path,
                  const char *dump_path, FILE *stream);

/* "203 ms", "2.1 s" or "14 min": `length_text(ns).text`. */
struct length_text {
    char text[24];
};
struct length_text length_text(int64_t length_ns);
