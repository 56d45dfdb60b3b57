#include "record/line_finder.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "naming/namer.h"
#include "naming/native_location.h"
#include "profile/source_digest.h"
#include "record/source_files.h"
#include "symbols/module_cache.h"

/* A second module over the same bytes. The two share no tables, so neither thread needs a lock. */
struct twin {
    struct module *original;
    bool was_asked;
    bool had_namesake;   /* so a profile's module of that name may be another file */
    struct id_map asked; /* offsets */
    pid_t known_tid;     /* the last that `shares_root` was worked out for */
    bool shares_root;

    /* The other thread's, unless it has nothing to do. */
    struct module module;
    struct string_table files;
    VECTOR(uint64_t) digests; /* one for each of the files */
};

struct question {
    struct twin *twin;
    uint64_t offset;
    pid_t tid;
};

struct line_finder {
    struct module_cache *cache;
    struct warnings *warnings;
    VECTOR(struct twin *) twins;

    /* The other thread's, unless it has nothing to do. */
    struct debuginfod debuginfod;
    struct warnings held_back;
    VECTOR(char *) messages;

    pthread_t thread;
    bool has_thread, is_hurried;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VECTOR(struct question) questions; /* under the lock, like the rest */
    size_t answered;
    bool is_ending;
};

static void hold_back(struct warnings *warnings, const char *message)
{
    vector_push(&container_of(warnings, struct line_finder, held_back)->messages, xstrdup(message));
}

struct line_finder *line_finder_new(struct module_cache *cache, struct warnings *warnings)
{
    struct line_finder *finder = xmalloc(sizeof *finder);
    *finder = (struct line_finder){
        .cache = cache,
        .warnings = warnings,
        .debuginfod.warnings = &finder->held_back,
        .held_back = {hold_back},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return finder;
}

/* The other thread. */

static void note_source_file(struct twin *twin, const struct source_frame *frame, pid_t tid)
{
    struct buffer scratch = {0};
    struct str path = native_source_path(frame->build_folder, frame->file, &scratch);
    if (frame->line && string_table_intern(&twin->files, path) == twin->digests.count)
        vector_push(&twin->digests,
                    source_file_digest(tid, path, file_written_ns(tid, twin->module.search.path)));
    buffer_deinit(&scratch);
}

static void answer(struct question question)
{
    struct module *module = &question.twin->module;
    module->search.tid = question.tid;
    const struct location *location = module_locate(module, question.offset, DETAIL_SOURCE);
    module_function_origin(module, question.offset);
    for (size_t i = 0; i < location->frame_count; i++)
        note_source_file(question.twin, &location->frames[i], question.tid);
}

static void *answer_questions(void *context)
{
    struct line_finder *finder = context;
    pthread_mutex_lock(&finder->lock);
    while (!finder->is_ending) {
        if (finder->answered == finder->questions.count) {
            finder->answered = finder->questions.count = 0;
            pthread_cond_broadcast(&finder->changed);
            pthread_cond_wait(&finder->changed, &finder->lock);
            continue;
        }
        struct question question = finder->questions.items[finder->answered];
        pthread_mutex_unlock(&finder->lock);
        answer(question);
        pthread_mutex_lock(&finder->lock);
        finder->answered++;
    }
    pthread_mutex_unlock(&finder->lock);
    return NULL;
}

/* The sampling thread. */

/* Unless somebody waits for it, the thread gets only CPU time that neither the sampling nor the
 * target wants. Only root could bring it back from that, so for others it is merely polite. */
static void set_hurried(struct line_finder *finder, bool is_hurried)
{
    if (finder->has_thread && is_hurried != finder->is_hurried)
        pthread_setschedparam(finder->thread,
                              is_hurried || geteuid() != 0 ? SCHED_BATCH : SCHED_IDLE,
                              &(struct sched_param){0});
    finder->is_hurried = is_hurried;
}

/* It takes no signal but those of its own faults, so that Ctrl-C wakes the sampling thread. */
static bool start_thread(struct line_finder *finder)
{
    sigset_t blocked, own;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &own);
    finder->has_thread = pthread_create(&finder->thread, NULL, answer_questions, finder) == 0;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    finder->is_hurried = true;
    set_hurried(finder, false);
    return finder->has_thread;
}

static struct twin *twin_of(struct line_finder *finder, struct module *module)
{
    vector_each (twin, &finder->twins)
        if ((*twin)->original == module)
            return *twin;
    struct twin *twin = xcalloc(1, sizeof *twin);
    twin->original = module;
    module_cache_retain(module);
    struct debug_search search = module->search;
    search.debuginfod = &finder->debuginfod;
    search.warnings = &finder->held_back;
    module_init(&twin->module, image_borrow(&module->image), &search);
    vector_push(&finder->twins, twin);
    return twin;
}

static void twin_free(struct line_finder *finder, struct twin *twin)
{
    module_deinit(&twin->module);
    module_cache_release(finder->cache, twin->original);
    id_map_deinit(&twin->asked);
    string_table_deinit(&twin->files);
    vector_deinit(&twin->digests);
    free(twin);
}

/* Our own root directory goes on leading to the files after the process has ended. */
static bool has_our_root(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/root", tid);
    struct stat theirs, ours, their_mounts, our_mounts;
    if (stat(path, &theirs) != 0)
        return true;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", tid);
    return stat("/", &ours) == 0 && theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino &&
           stat(path, &their_mounts) == 0 && stat("/proc/self/ns/mnt", &our_mounts) == 0 &&
           their_mounts.st_ino == our_mounts.st_ino;
}

void line_finder_ask(struct line_finder *finder, struct module *module, uint64_t offset, pid_t tid)
{
    struct twin *twin = twin_of(finder, module);
    twin->was_asked = true;
    if (id_map_get(&twin->asked, offset) != NO_ID)
        return;
    id_map_set(&twin->asked, offset, 0);
    if (tid != twin->known_tid)
        twin->shares_root = has_our_root(tid);
    twin->known_tid = tid;

    struct question question = {twin, offset, twin->shares_root ? 0 : tid};
    if (!finder->has_thread && !start_thread(finder)) {
        answer(question);
        return;
    }
    pthread_mutex_lock(&finder->lock);
    vector_push(&finder->questions, question);
    pthread_mutex_unlock(&finder->lock);
    pthread_cond_broadcast(&finder->changed);
}

bool line_finder_is_done(struct line_finder *finder)
{
    pthread_mutex_lock(&finder->lock);
    bool is_done = finder->questions.count == 0;
    pthread_mutex_unlock(&finder->lock);
    set_hurried(finder, !is_done);
    return is_done;
}

static void await_answers(struct line_finder *finder)
{
    set_hurried(finder, true);
    pthread_mutex_lock(&finder->lock);
    while (finder->questions.count)
        pthread_cond_wait(&finder->changed, &finder->lock);
    pthread_mutex_unlock(&finder->lock);
    set_hurried(finder, false);
    vector_each (message, &finder->messages) {
        warnings_add(finder->warnings, "%s", *message);
        free(*message);
    }
    finder->messages.count = 0;
}

static bool is_named(const struct twin *twin, struct str path, struct str build_id)
{
    return str_equal(twin->original->search.path, path) &&
           str_equal(twin->original->build_id, build_id);
}

/* Two files without build ids that had the same path can't be told apart, and get no lines. */
static struct twin *twin_for(const struct line_finder *finder, const struct profile_module *module)
{
    struct twin *found = NULL;
    vector_each (twin, &finder->twins) {
        if (!(*twin)->was_asked || !is_named(*twin, module->path, module->build_id))
            continue;
        if ((found || (*twin)->had_namesake) && !module->build_id.size)
            return NULL;
        found = *twin;
    }
    return found;
}

static void add_digests(const struct line_finder *finder, struct profile *profile)
{
    struct string_table files = {0};
    vector_each (location, &profile->locations)
        if (location->line)
            string_table_intern(&files, profile_line_file(profile, location));
    vector_each (each, &finder->twins) {
        const struct twin *twin = *each;
        for (size_t i = 0; twin->was_asked && i < twin->digests.count; i++)
            if (string_table_find(&files, twin->files.strings.items[i]) != NO_ID)
                profile_add_source_digest(profile, twin->files.strings.items[i],
                                          twin->digests.items[i]);
    }
    string_table_deinit(&files);
}

void line_finder_apply(struct line_finder *finder, const struct profile *profile,
                       struct profile *detailed)
{
    await_answers(finder);
    struct module **modules = xcalloc(profile->modules.count, sizeof *modules);
    for (size_t i = 0; i < profile->modules.count; i++) {
        struct twin *twin = twin_for(finder, &profile->modules.items[i]);
        modules[i] = twin ? &twin->module : NULL;
    }
    /* It fails only if a sum overflows, which counts of samples don't. */
    error_free(name_with_modules(profile, modules, detailed));
    free(modules);
    add_digests(finder, detailed);
}

void line_finder_trim(struct line_finder *finder)
{
    await_answers(finder);
    size_t kept = 0;
    vector_each (twin, &finder->twins) {
        if (!(*twin)->was_asked) {
            twin_free(finder, *twin);
            continue;
        }
        (*twin)->was_asked = false;
        finder->twins.items[kept++] = *twin;
    }
    finder->twins.count = kept;
}

static bool is_in_profile(const struct twin *twin, const struct profile *profile)
{
    vector_each (module, &profile->modules)
        if (is_named(twin, module->path, module->build_id))
            return true;
    return false;
}

/* NULL if there is none. */
static struct twin *later_namesake(const struct line_finder *finder, size_t index)
{
    const struct module *original = finder->twins.items[index]->original;
    while (++index < finder->twins.count)
        if (is_named(finder->twins.items[index], original->search.path, original->build_id))
            return finder->twins.items[index];
    return NULL;
}

void line_finder_keep_only(struct line_finder *finder, const struct profile *profile)
{
    if (!line_finder_is_done(finder))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < finder->twins.count; i++) {
        struct twin *twin = finder->twins.items[i], *namesake = later_namesake(finder, i);
        if (namesake)
            namesake->had_namesake = true;
        if (!namesake && is_in_profile(twin, profile))
            finder->twins.items[kept++] = twin;
        else
            twin_free(finder, twin);
    }
    finder->twins.count = kept;
}

void line_finder_free(struct line_finder *finder)
{
    if (!finder)
        return;
    set_hurried(finder, true);
    pthread_mutex_lock(&finder->lock);
    finder->is_ending = true;
    pthread_mutex_unlock(&finder->lock);
    pthread_cond_broadcast(&finder->changed);
    if (finder->has_thread)
        pthread_join(finder->thread, NULL);
    vector_each (twin, &finder->twins)
        twin_free(finder, *twin);
    vector_each (message, &finder->messages)
        free(*message);
    vector_deinit(&finder->twins);
    vector_deinit(&finder->messages);
    vector_deinit(&finder->questions);
    debuginfod_deinit(&finder->debuginfod);
    free(finder);
}
