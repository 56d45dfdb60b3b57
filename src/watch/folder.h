/* The folder that stalls are saved in, kept under a size by deleting the oldest. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/str.h"
#include "base/vector.h"

#define PROFILE_SUFFIX ".pb.gz"
#define DUMP_SUFFIX ".dump.txt"

struct stall_folder {
    uint64_t deleted; /* stalls, to make room */

    /* Private. */
    const char *path;
    uint64_t most_bytes;
};

/* Makes the folder if it is missing, and fails if it can't be written. `path` is borrowed. */
struct error *stall_folder_open(const char *path, uint64_t most_bytes,
                                struct stall_folder *folder) MUST_USE;

/* "stall-20260301T120307.412Z-812", for free(). Such names sort by time, and files that are named
 * otherwise are neither counted nor deleted. */
char *stall_name(int64_t epoch_ns, pid_t tid);

/* The path of a stall's file, for free(). */
char *stall_folder_path(const struct stall_folder *folder, const char *name, const char *suffix);

/* Writes a stall's files, in place of any of that name. `dump` may be empty. Older stalls are
 * deleted only once that has worked. */
struct error *stall_folder_save(struct stall_folder *folder, const char *name, struct str profile,
                                struct str dump) MUST_USE;
