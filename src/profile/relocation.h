/* Telling whether two paths, each from its own profile, are one source file in two deployments. */
#pragma once

#include "profile/profile.h"

/* Start with `{.profiles = {ours, theirs}}`. */
struct relocations {
    const struct profile *profiles[2];

    /* Private. */
    struct string_table files[2]; /* listed when first needed */
    struct string_table folder_pairs;
    VECTOR(bool) verdicts; /* by pair of folders */
};

void relocations_deinit(struct relocations *relocations);

/* How many names the two paths share at their ends; 0 if they are different files. */
unsigned relocations_likeness(struct relocations *relocations, struct str ours, struct str theirs);
