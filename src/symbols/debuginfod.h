/* Fetches debug files from the servers in $DEBUGINFOD_URLS. The client library is loaded only if
 * that variable is set, since it brings in libcurl and dozens of other libraries. */
#pragma once

#include "base/error.h"
#include "symbols/image.h"

/* Start with `{.warnings = …}`. */
struct debuginfod {
    struct warnings *warnings;
    bool started;
    struct debuginfod_client *client; /* NULL when off */
    int (*find)(struct debuginfod_client *, const unsigned char *id, int id_size, char **path);
    void (*end)(struct debuginfod_client *);
};

bool debuginfod_is_set_up(void);

void debuginfod_deinit(struct debuginfod *debuginfod);

/* Waits for the download. `owner` names what the file is for, in a warning. */
bool debuginfod_fetch(struct debuginfod *debuginfod, struct str build_id, struct str owner,
                      struct image *image);
