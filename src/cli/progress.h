/* A line on standard error that shows how far a recording is; nothing unless that is a terminal. */
#pragma once

#include "record/recorder.h"

struct progress {
    bool wanted;
    int64_t next_draw_ns;
};

void progress_init(struct progress *progress, bool wanted);

/* `share` is from 0 to 1, or negative when there is no set end. It redraws only now and then;
 * `cli_set_status` removes it. */
void progress_show(struct progress *progress, double share, const struct record_counts *counts);
