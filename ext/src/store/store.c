#include "store/store.h"

#include "base/random.h"
#include "store/calls.h"
#include "store/pprof.h"

#include <unistd.h>

enum { MAX_PPROF_SIZE = 1 << 30 };

void store_set_folder(struct store *store, const char *folder)
{
    if (!folder || !expand_filepath(folder, store->folder))
        store->folder[0] = '\0';
}

void store_begin(struct store *store)
{
    meta_init(&store->meta);
    store_renew_id(store);
}

/* An id is hexadecimal, as PECL's viewer xhprof_html demands. It is the time, so that names sort by
 * it, then random bits, and then the process id. */
void store_renew_id(struct store *store)
{
    int64_t now_us = clock_ns(CLOCK_REALTIME) / NS_PER_US;
    snprintf(store->id, sizeof store->id, "%08x%05x%04x%08x", (unsigned)(now_us / US_PER_S),
             (unsigned)(now_us % US_PER_S), (unsigned)(random_bits() & 0xffff), (unsigned)getpid());
}

/* Returns the suffix of the format that it chose. */
static const char *encode(const struct profile *profile, warn_function *warn, struct buffer *out)
{
    if (timeline_is_on(&profile->calls)) {
        calls_encode(profile, out);
        return "calls";
    }
    if (profile_has_call_paths(profile)) {
        if (pprof_encode(profile, MAX_PPROF_SIZE, out))
            return "pb.gz";
        warn("saving a run without its call paths: they take more than 1 GB");
    }
    profile_serialize(profile, out);
    return "xhprof";
}

static const char *kind_in_name(const struct profile *profile)
{
    if (profile->has_allocations)
        return "-allocations";
    return profile->interval_ns ? "-sampled" : "";
}

void store_save(struct store *store, const struct profile *profile, struct store_options options)
{
    struct buffer content = {0}, meta = {0};
    const char *suffix = encode(profile, options.warn, &content);
    char name[128];
    snprintf(name, sizeof name, "%s.%s%s.%s", store->id, options.namespace, kind_in_name(profile),
             suffix);
    meta_encode(&store->meta, profile, options.outcome, &meta);
    const char *failure =
        folder_save(&store->usage, store->folder, options.limit, name, &content, &meta);
    if (failure)
        options.warn("cannot save a run in %s: %s", store->folder, failure);
    buffer_deinit(&content);
    buffer_deinit(&meta);
}

void store_end(struct store *store)
{
    meta_deinit(&store->meta);
}
