/* The dumps that were taken during recent stalls. Times are those of the recorder's time log. */
#pragma once

#include "profile/stalls.h"
#include "record/recorder.h"

struct snapshot {
    int64_t time_ns;
    struct dump dump;
};

/* Oldest first. All zeroes is empty. */
typedef VECTOR(struct snapshot) snapshot_list;

/* Takes a dump now. If there are too many, the older ones are thinned out. */
void snapshots_take(snapshot_list *snapshots, struct recorder *recorder);

void snapshots_forget(snapshot_list *snapshots, int64_t until_ns);
void snapshots_deinit(snapshot_list *snapshots);

/* The dump that goes best with the stall, or NULL if none was taken during it. */
const struct dump *snapshots_find(const snapshot_list *snapshots, const struct profile *profile,
                                  const struct stall *stall, bool *shows_cause);

/* Appends the dump as `xhstack dump` prints it. */
void snapshot_append_text(struct buffer *text, const struct dump *dump);
