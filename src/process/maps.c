#include "process/maps.h"

#include <sys/sysmacros.h>

#include "base/file.h"

enum { LARGEST_MAPS_FILE = 1 << 30 };

void maps_deinit(struct maps *maps)
{
    vector_deinit(&maps->mappings);
    arena_deinit(&maps->paths);
}

void mapping_set_path(struct mapping *mapping, struct str path)
{
    mapping->deleted = str_drop_deleted_mark(&path);
    mapping->path = path;
}

static struct mapping with_own_path(struct maps *maps, struct mapping mapping)
{
    mapping.path = mapping.path.size ? arena_str(&maps->paths, mapping.path) : STR("");
    return mapping;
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
    mapping_set_path(mapping, line);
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
        vector_push(&maps->mappings, with_own_path(maps, mapping));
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

void maps_copy(const struct maps *maps, struct maps *copy)
{
    maps_deinit(copy);
    vector_each (mapping, &maps->mappings)
        vector_push(&copy->mappings, with_own_path(copy, *mapping));
}

void maps_add(struct maps *maps, const struct mapping *mapping)
{
    __typeof__(maps->mappings) all = {0};
    vector_each (old, &maps->mappings) {
        if (old->start >= mapping->start)
            break;
        vector_push(&all, *old);
        if (old->end > mapping->start)
            vector_last(&all)->end = mapping->start;
    }
    vector_push(&all, with_own_path(maps, *mapping));
    vector_each (old, &maps->mappings) {
        if (old->end <= mapping->end)
            continue;
        uint64_t covered = old->start < mapping->end ? mapping->end - old->start : 0;
        vector_push(&all, *old);
        vector_last(&all)->start += covered;
        vector_last(&all)->offset += old->inode ? covered : 0;
    }
    vector_deinit(&maps->mappings);
    maps->mappings = all;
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
