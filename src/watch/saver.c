#include "watch/saver.h"

#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include "formats/format.h"

enum { MOST_WAITING = 128 };

struct saver {
    struct stall_folder folder;
    FILE *stream;
    enum notice_format format;
    struct warnings *warnings;
    uint64_t failed;
    bool is_failing;

    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    VECTOR(struct saving) waiting;
    bool is_ending;
};

static struct error *write_files(struct saver *saver, const struct saving *saving)
{
    const struct format *pprof;
    struct error *error = format_for_output(PROFILE_SUFFIX, "pprof", &pprof);
    if (error)
        return error;
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    if (!memory)
        return error_errno(errno, "cannot encode %s", saving->name);
    error = pprof->write(&saving->profile, &(struct write_options){0}, memory);
    if (fclose(memory) != 0 && !error)
        error = error_errno(errno, "cannot encode %s", saving->name);
    if (!error)
        error = stall_folder_save(&saver->folder, saving->name, (struct str){bytes, size},
                                  buffer_str(&saving->dump));
    free(bytes);
    return error;
}

/* A disk that stays full costs one warning, not one for each stall. */
static void save(struct saver *saver, const struct saving *saving)
{
    struct error *error = write_files(saver, saving);
    if (error && !saver->is_failing)
        warnings_add(saver->warnings, "%s; still watching", error->message);
    saver->is_failing = error;
    saver->failed += saver->is_failing;
    error_free(error);
}

/* NULL if there is no such file. */
static char *existing_path(const struct saver *saver, const char *name, const char *suffix)
{
    char *path = stall_folder_path(&saver->folder, name, suffix);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

static void announce(const struct saver *saver, const struct saving *saving)
{
    char *profile = existing_path(saver, saving->name, PROFILE_SUFFIX);
    char *dump = existing_path(saver, saving->name, DUMP_SUFFIX);
    notice_write(&saving->notice, saver->format, profile, dump, saver->stream);
    fflush(saver->stream);
    free(profile);
    free(dump);
}

static bool await_next(struct saver *saver, struct saving *next)
{
    pthread_mutex_lock(&saver->lock);
    while (saver->waiting.count == 0 && !saver->is_ending)
        pthread_cond_wait(&saver->changed, &saver->lock);
    bool has_next = saver->waiting.count > 0;
    if (has_next) {
        struct saving *waiting = saver->waiting.items;
        *next = waiting[0];
        memmove(waiting, waiting + 1, --saver->waiting.count * sizeof *waiting);
    }
    pthread_mutex_unlock(&saver->lock);
    return has_next;
}

static void *run(void *saver)
{
    for (struct saving saving; await_next(saver, &saving);) {
        if (saving.has_profile)
            save(saver, &saving);
        announce(saver, &saving);
        if (saving.has_profile)
            profile_deinit(&saving.profile);
        notice_deinit(&saving.notice);
        buffer_deinit(&saving.dump);
        free(saving.name);
    }
    return NULL;
}

struct error *saver_start(struct stall_folder folder, FILE *stream, enum notice_format format,
                          struct warnings *warnings, struct saver **saver)
{
    *saver = xmalloc(sizeof **saver);
    **saver = (struct saver){.folder = folder,
                             .stream = stream,
                             .format = format,
                             .warnings = warnings,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    /* Signals are for the sampling thread, whose sleep they cut short. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&(*saver)->thread, NULL, run, *saver);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0)
        return NULL;
    free(*saver);
    return error_errno(code, "cannot start a thread to save stalls");
}

bool saver_has_room(struct saver *saver)
{
    pthread_mutex_lock(&saver->lock);
    bool has_room = saver->waiting.count < MOST_WAITING;
    pthread_mutex_unlock(&saver->lock);
    return has_room;
}

void saver_add(struct saver *saver, struct saving saving)
{
    pthread_mutex_lock(&saver->lock);
    vector_push(&saver->waiting, saving);
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_signal(&saver->changed);
}

struct saver_totals saver_finish(struct saver *saver)
{
    pthread_mutex_lock(&saver->lock);
    saver->is_ending = true;
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_signal(&saver->changed);
    pthread_join(saver->thread, NULL);
    struct saver_totals totals = {saver->failed, saver->folder.deleted};
    vector_deinit(&saver->waiting);
    free(saver);
    return totals;
}
