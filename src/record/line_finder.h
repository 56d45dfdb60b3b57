/* Looks up lines and inlined frames on a thread of its own, so that sampling never waits for debug
 * information. Reading that takes from milliseconds to minutes, and a stall that enters new code
 * would leave a hole just where it matters.
 *
 * Stacks are counted with their symbols' names alone. The rest is added when a profile is needed.
 * All functions are for the sampling thread. */
#pragma once

#include <sys/types.h>

#include "profile/profile.h"
#include "symbols/address_space.h"

struct line_finder;

/* The cache must outlive it. */
struct line_finder *line_finder_new(struct module_cache *cache, struct warnings *warnings);

/* NULL is allowed. */
void line_finder_free(struct line_finder *finder);

/* Has an address in the module looked up. `tid` is a thread that leads to the module's files. */
void line_finder_ask(struct line_finder *finder, struct module *module, uint64_t offset, pid_t tid);

/* Whether all that was asked has been looked up, so that the next function won't wait. */
bool line_finder_is_done(struct line_finder *finder);

/* Initialises `detailed` with the profile, plus what was found for it. */
void line_finder_apply(struct line_finder *finder, const struct profile *profile,
                       struct profile *detailed);

/* Lets go of the modules that nobody has asked about since the last call. Call it between profiles.
 */
void line_finder_trim(struct line_finder *finder);

/* The same for a profile that goes on: lets go of the modules that it no longer has. It never
 * waits, and does nothing while lines are being looked up. */
void line_finder_keep_only(struct line_finder *finder, const struct profile *profile);
