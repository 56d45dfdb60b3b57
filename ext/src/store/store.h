/* Saves a request's run: a run file or a pprof file, and a .meta file beside it. */
#pragma once

#include "base/log.h"
#include "profile/profile.h"
#include "store/folder.h"
#include "store/meta.h"
#include "store/rotation.h"

/* The state of one thread. All zeros to begin with. */
struct store {
    /* An absolute path, fixed before the program starts so that it can't redirect the file. */
    char folder[MAXPATHLEN];
    struct folder_usage usage;
    /* Of the run that is under way. */
    char id[RUN_ID_LENGTH + 1];
    struct meta meta;
};

struct store_options {
    /* Becomes a part of the file's name. */
    const char *namespace;
    struct folder_limit limit;
    struct outcome outcome;
    warn_function *warn;
};

/* Notes the folder. It is left empty if `folder` is NULL, empty or too long. */
void store_set_folder(struct store *store, const char *folder);

/* Notes the request, and gives its run an id. */
void store_begin(struct store *store);
/* Gives the run another id, as a forked child's needs. */
void store_renew_id(struct store *store);
/* Call at most once between store_begin() and store_end(). */
void store_save(struct store *store, const struct profile *profile, struct store_options options);
void store_end(struct store *store);
