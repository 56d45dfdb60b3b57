/* Where each node of a call tree lies in a flame graph. */
#pragma once

#include "profile/profile.h"

struct flame_frame {
    int64_t value;       /* with that of its callees */
    double start, width; /* as shares of the whole width */
    uint32_t depth;      /* 0 at a root */
};

/* The widest callee comes first. A negative value takes as much room as a positive one, so a
 * frame always has room for its callees. */
struct flame {
    struct flame_frame *frames; /* by node */
    int64_t total;
    bool has_negatives;
};

/* Fails only if a sum would overflow, and initialises `flame` even then. */
struct error *flame_init(struct flame *flame, const struct profile *tree, size_t metric) MUST_USE;
void flame_deinit(struct flame *flame);
