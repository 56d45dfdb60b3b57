#include "process/spare_memory.h"

#include "base/file.h"
#include "process/task.h"

enum { LARGEST_FILE = 64 * 1024 };

/* The number that follows `key` in a file, or with an empty key, that starts it. */
static bool read_number(struct str folder, const char *name, struct str key, uint64_t *number)
{
    char *path = xasprintf("%.*s/%s", STR_ARG(folder), name);
    struct buffer contents = {0};
    bool found = file_read(path, LARGEST_FILE, &contents) == 0;
    struct str before, rest = buffer_str(&contents);
    found = found && (!key.size || str_cut(rest, key, &before, &rest)) &&
            str_to_u64(str_next_word(&rest), 10, number);
    buffer_deinit(&contents);
    free(path);
    return found;
}

static uint64_t spare_in_cgroup(struct str folder)
{
    uint64_t limit, used, cached;
    if (!read_number(folder, "memory.max", STR(""), &limit) ||
        !read_number(folder, "memory.current", STR(""), &used) ||
        !read_number(folder, "memory.stat", STR("\ninactive_file "), &cached))
        return UINT64_MAX;
    return limit + cached > used ? limit + cached - used : 0;
}

uint64_t spare_memory(void)
{
    uint64_t kib, spare = UINT64_MAX;
    if (read_number(STR("/proc"), "meminfo", STR("MemAvailable:"), &kib))
        spare = kib * 1024;
    struct buffer cgroups = {0}, folder = {0};
    struct str before, path = {0};
    if (file_read("/proc/self/cgroup", LARGEST_FILE, &cgroups) == 0)
        str_cut(buffer_str(&cgroups), STR("0::"), &before, &path);
    buffer_append(&folder, STR("/sys/fs/cgroup"));
    for (path = str_next(&path, '\n'); path.size;) {
        struct str name = str_next(&path, '/');
        buffer_printf(&folder, "/%.*s", STR_ARG(name));
        uint64_t here = spare_in_cgroup(buffer_str(&folder));
        spare = here < spare ? here : spare;
    }
    buffer_deinit(&cgroups);
    buffer_deinit(&folder);
    return spare;
}
