/* Telling whether a source file is still the one that a profile's lines refer to. A recording keeps
 * a digest of each source file that it could read. */
#pragma once

#include "profile/profile.h"

/* Two values that no contents have. */
enum {
    DIGEST_UNKNOWN,
    /* No one version fits the lines: the file was newer than the code that ran, or profiles of
     * several versions were merged. */
    DIGEST_NONE_FITS,
};

uint64_t source_digest(struct str contents);

/* `path` is a function's or a location's file. */
uint64_t profile_source_digest(const struct profile *profile, struct str path);

/* A second digest for one path, if it differs, gives DIGEST_NONE_FITS. */
void profile_add_source_digest(struct profile *profile, struct str path, uint64_t digest);

enum source_fit { SOURCE_UNCHECKED, SOURCE_FITS, SOURCE_CHANGED };

/* Whether `contents`, read from anywhere, are those that `path` had when it was recorded. */
enum source_fit profile_check_source(const struct profile *profile, struct str path,
                                     struct str contents);
