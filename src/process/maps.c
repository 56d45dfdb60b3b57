#include "process/maps.h"

#include <sys/sysmacros.h>

#include "base/file.h"

enum { LARGEST_MAPS_FILE = 1 << 30 };

void maps_deinit(struct maps *maps)
{
    vector_deinit(&maps->mappings);
    arena_deinit(&maps->paths);
}

/* "start-end rwxp offset major:minor inode   path" */
static bool parse_line(struct str line, struct mapping *mapping)
{
    uint64_t major, minor;
    if (!str_to_u64(str_next(&line, '-'), 16, &mapping->start) ||
        !str_to_u64(str_next_word(&line), 16, &mapping->end))
        return false;
    struct str permissions = str_next_word(&line);
    if (permissions.size < 3 || !str_to_u64(str_next_word(&line), 16, &mapping->offset) ||
        !str_to_u64(str_trim(str_next(&line, ':')), 16, &major) ||
        !str_to_u64(str_next_word(&line), 16, &minor) ||
        !str_to_u64(str_next_word(&line), 10, &mapping->inode))
        return false;

    mapping->device = makedev(major, minor);
    mapping->readable = permissions.data[0] == 'r';
    mapping->writable = permissions.data[1] == 'w';
    mapping->executable = permissions.data[2] == 'x';
    while (str_consume(&line, STR(" ")))
        continue;
    const struct str deleted = STR(" (deleted)");
    mapping->deleted = str_ends_with(line, deleted);
    mapping->path = str_take(line, line.size - (mapping->deleted ? deleted.size : 0));
    return true;
}

void maps_parse(struct str text, struct maps *maps)
{
    maps_deinit(maps);
    while (text.size) {
        struct mapping mapping;
        if (!parse_line(str_next(&text, '\n'), &mapping))
            continue;
        /* The file is produced piece by piece while mappings change. The later word holds. */
        while (maps->mappings.count && vector_last(&maps->mappings)->end > mapping.start)
            maps->mappings.count--;
        mapping.path = mapping.path.size ? arena_str(&maps->paths, mapping.path) : STR("");
        vector_push(&maps->mappings, mapping);
    }
}

struct error *maps_read(pid_t tid, struct maps *maps)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    struct buffer text = {0};
    int code = file_read(path, LARGEST_MAPS_FILE, &text);
    if (!code)
        maps_parse(buffer_str(&text), maps);
    buffer_deinit(&text);
    return code ? error_errno(code, "cannot read %s", path) : NULL;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
    size_t low = 0, high = maps->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mapping *mapping = &maps->mappings.items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}
