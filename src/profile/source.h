/* A function's source code, read from this machine's disk. */
#pragma once

#include "base/buffer.h"
#include "profile/lines.h"

/* Lines of a file that are worth showing, in order. All zeroes is empty. */
struct excerpt {
    VECTOR(struct source_line {
        uint32_t number;
        struct str text; /* any bytes, with tabs turned into spaces */
    })
    lines;
    /* Why it has no lines, or why they may not be the ones that ran. Empty if they are. */
    struct str caveat;

    /* Private. */
    struct arena arena;
};

void excerpt_deinit(struct excerpt *excerpt);

/* Fills an empty excerpt with the function from its first line to its end, less any long stretch
 * that no sample touched. A file that is known to have changed since it ran gives no lines.
 *
 * `folder` may be NULL. It is where the source lies on this machine: the file is the one in it that
 * has the longest ending of the recorded path. */
void excerpt_read(struct excerpt *excerpt, const struct line_table *table, uint32_t function,
                  const char *folder);
