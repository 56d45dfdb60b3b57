/* Profiles merged by the value of one label or fact. Start with `{.key = …}`. */
#pragma once

#include "profile/profile.h"

struct group {
    struct str value; /* empty for what lacks the label */
    struct profile profile;
};

struct groups {
    struct str key; /* borrowed */
    VECTOR(struct group) list;

    /* Private. */
    struct string_table values;
};

void groups_deinit(struct groups *groups);

/* Splits the profile by the label, and merges each part into its group. */
struct error *groups_add(struct groups *groups, const struct profile *profile) MUST_USE;
