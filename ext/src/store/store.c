#include "store/store.h"

#include "base/random.h"
#include "store/meta.h"
#include "store/pprof.h"

#include <unistd.h>

enum { MAX_PPROF_SIZE = 1 << 30 };

bool store_begin(struct store *store, const char *folder)
{
    if (!folder || !expand_filepath(folder, store->folder))
        return false;
    meta_begin(&store->meta);
    return true;
}

/* A name starts with the run's id. That is hexadecimal, as PECL's viewer xhprof_html demands. It is
 * the time, so that names sort by it, then random bits, and then the process id. */
static void make_file_name(const struct profile *profile, const char *namespace, bool is_pprof,
                           char *name, size_t size)
{
    int64_t start_us = profile->start_ns / NS_PER_US;
    snprintf(name, size, "%08x%05x%04x%08x.%s%s.%s", (unsigned)(start_us / US_PER_S),
             (unsigned)(start_us % US_PER_S), (unsigned)(random_bits() & 0xffff),
             (unsigned)getpid(), namespace, profile->interval_ns ? "-sampled" : "",
             is_pprof ? "pb.gz" : "xhprof");
}

void store_save(struct store *store, const struct profile *profile, struct store_options options)
{
    struct buffer content = {0};
    bool is_pprof = profile->has_paths && !profile->interval_ns;
    if (is_pprof && !pprof_encode(profile, MAX_PPROF_SIZE, &content)) {
        options.warn("saving a run without its call paths: they take more than 1 GB");
        is_pprof = false;
    }
    if (!is_pprof)
        profile_serialize(profile, &content);
    char name[128];
    make_file_name(profile, options.namespace, is_pprof, name, sizeof name);
    meta_finish(&store->meta, profile);
    const char *failure =
        folder_save(&store->usage, store->folder, options.limit, name, &content, &store->meta);
    if (failure)
        options.warn("cannot save a run in %s: %s", store->folder, failure);
    buffer_deinit(&content);
}

void store_end(struct store *store)
{
    buffer_deinit(&store->meta);
}
