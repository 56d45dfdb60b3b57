#include "store/rotation.h"

#include "base/buffer.h"
#include "store/listing.h"

#include <unistd.h>

/* A full folder is emptied by this fraction of its limit beyond what is needed, so that it isn't
 * listed again for every run. */
enum { SPARE_DIVISOR = 10 };

struct run_file {
    char *name;
    int64_t size;
};

struct inventory {
    /* The files of runs, as struct run_file. */
    struct buffer files;
    int64_t bytes, bytes_in_runs;
};

/* ID.NAMESPACE.xhprof, .pb.gz or .calls, or the .meta file of one. */
static bool belongs_to_run(const char *name)
{
    static const char *const endings[] = {".xhprof",     ".xhprof.meta", ".pb.gz",
                                          ".pb.gz.meta", ".calls",       ".calls.meta"};
    if (strspn(name, "0123456789abcdef") != RUN_ID_LENGTH || name[RUN_ID_LENGTH] != '.')
        return false;
    const char *ending = strchr(name + RUN_ID_LENGTH + 1, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++) {
        if (strcmp(ending, endings[i]) == 0)
            return true;
    }
    return false;
}

static void note_file(const char *name, int64_t size, void *context)
{
    struct inventory *inventory = context;
    inventory->bytes += size;
    if (!belongs_to_run(name))
        return;
    inventory->bytes_in_runs += size;
    struct run_file file = {pestrdup(name, true), size};
    buffer_append(&inventory->files, &file, sizeof file);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct run_file *)left)->name, ((const struct run_file *)right)->name);
}

/* Returns how many bytes went: at least `wanted`, if there are that many. */
static int64_t delete_oldest(int folder, struct run_file *files, size_t count, int64_t wanted)
{
    qsort(files, count, sizeof *files, compare_names);
    int64_t freed = 0;
    for (size_t i = 0; i < count; i++) {
        bool starts_run = i == 0 || memcmp(files[i - 1].name, files[i].name, RUN_ID_LENGTH) != 0;
        if (starts_run && freed >= wanted)
            break;
        /* Another worker may be deleting the same files. */
        if (unlinkat(folder, files[i].name, 0) == 0 || errno == ENOENT)
            freed += files[i].size;
    }
    return freed;
}

bool rotation_make_room(int folder, int64_t limit, int64_t needed, int64_t *used)
{
    struct inventory inventory = {0};
    if (listing_visit(folder, note_file, &inventory) != 0)
        return false;
    struct run_file *files = (struct run_file *)inventory.files.bytes;
    size_t count = inventory.files.length / sizeof *files;
    int64_t excess = inventory.bytes + needed - limit;
    if (files && excess > 0 && excess <= inventory.bytes_in_runs)
        inventory.bytes -= delete_oldest(folder, files, count, excess + limit / SPARE_DIVISOR);
    for (size_t i = 0; files && i < count; i++)
        pefree(files[i].name, true);
    buffer_deinit(&inventory.files);
    *used = inventory.bytes;
    return *used + needed <= limit;
}
