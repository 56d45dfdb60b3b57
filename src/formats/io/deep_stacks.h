/* Most formats spell out every stack, so a recursion n calls deep takes n * n / 2 frames to write.
 * This keeps such files small enough to be read again. */
#pragma once

#include "profile/profile.h"

#define DEEP_STACKS_NOTE \
    "the deepest stacks were too large to write, so [frames left out] stands for their middle"

/* Whether `deep_stacks_shorten` would change the tree. */
bool deep_stacks_are_too_large(const struct profile *tree, uint64_t most_frames);

/* If the stacks have millions of frames in all, those deeper than 1,000 lose their middle. So do
 * shallower ones, as far as needed to stay within `most_frames`. Values and the order of samples
 * stay, but samples may no longer be unique: the tree is then only fit for writing. Returns whether
 * it changed anything. */
bool deep_stacks_shorten(struct profile *tree, uint64_t most_frames);
