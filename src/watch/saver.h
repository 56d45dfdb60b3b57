/* Saves stalls and prints their lines on a thread of its own, so that neither a slow disk nor a
 * slow reader leaves a hole in the sampling. */
#pragma once

#include "profile/profile.h"
#include "watch/folder.h"
#include "watch/notice.h"

/* One stall to save. The saver takes over all that it holds. */
struct saving {
    char *name; /* from `stall_name` */
    struct notice notice;
    struct profile profile;
    bool has_profile; /* without one, the notice is of a stall that is saved already */
    struct buffer dump;
};

struct saver_totals {
    uint64_t failed;  /* attempts to write a stall */
    uint64_t deleted; /* older stalls, to make room */
};

struct saver;

/* `warnings` is called from the saver's thread. */
struct error *saver_start(struct stall_folder folder, FILE *stream, enum notice_format format,
                          struct warnings *warnings, struct saver **saver) MUST_USE;

/* False while so much is waiting that more should be skipped. */
bool saver_has_room(struct saver *saver);

void saver_add(struct saver *saver, struct saving saving);

/* Saves what is waiting, and frees the saver. */
struct saver_totals saver_finish(struct saver *saver);
