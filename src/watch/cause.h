/* Says why a thread stalled. The samples show where the time went, and a dump that was taken
 * meanwhile shows what the thread waited for there. */
#pragma once

#include "dump/model.h"
#include "profile/stalls.h"
#include "watch/notice.h"

/* Whether the dump found the thread in just this chain. A wait anywhere else may have been brief.
 */
bool cause_is_shown_by(const struct profile *profile, uint32_t node,
                       const struct thread_dump *thread);

/* Replaces what `cause` held. `dump` is one that shows the cause, or NULL. */
void cause_describe(const struct profile *profile, const struct stall *stall,
                    const struct dump *dump, struct cause *cause);
