/* Saves a request's run: a run file or a pprof file, and a .meta file beside it. */
#pragma once

#include "base/log.h"
#include "profile/profile.h"
#include "store/folder.h"

/* The state of one thread. All zeros to begin with. */
struct store {
    /* An absolute path, fixed before the program starts so that it can't redirect the file. */
    char folder[MAXPATHLEN];
    struct folder_usage usage;
    /* The part of the .meta file that is known when the run begins. */
    struct buffer meta;
};

struct store_options {
    /* Becomes a part of the file's name. */
    const char *namespace;
    /* The most bytes that the folder's files may take, or 0 for no limit. */
    int64_t limit;
    warn_function *warn;
};

/* Notes the folder and the request. Fails if `folder` is NULL, empty or too long. */
bool store_begin(struct store *store, const char *folder);
/* Call at most once between store_begin() and store_end(). */
void store_save(struct store *store, const struct profile *profile, struct store_options options);
void store_end(struct store *store);
