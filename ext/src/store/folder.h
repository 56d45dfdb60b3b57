/* The folder that runs are saved in. */
#pragma once

#include "base/buffer.h"

/* One thread's cached count of the bytes in the folder. All zeros to begin with. */
struct folder_usage {
    dev_t device;
    ino_t inode;
    int64_t bytes;
    int64_t valid_until_ns;
};

struct folder_limit {
    /* The most bytes that the folder's files may take, or 0 for no limit. */
    int64_t bytes;
    /* Whether the oldest runs are deleted to make room. */
    bool rotates;
};

/* Writes `name`.meta and then `name`, each whole or not at all. It writes nothing if the folder's
 * files would then pass the limit. Returns NULL, or a message that says why nothing was written. */
const char *folder_save(struct folder_usage *usage, const char *folder, struct folder_limit limit,
                        const char *name, const struct buffer *run, const struct buffer *meta);
