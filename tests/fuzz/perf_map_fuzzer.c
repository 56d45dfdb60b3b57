/* A libFuzzer target for a perf map that changes while it is read. A NUL in the input ends one
 * write, and a write that starts with "!" empties the file first. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzzer.h"
#include "symbols/perf_map.h"

static void look_up(struct perf_map *map, uint64_t address)
{
    map->read_ns = 0; /* so that the file is checked again */
    const struct perf_map_entry *entry = perf_map_find(map, getpid(), address);
    if (!entry)
        return;
    touch(entry->name);
    assert(entry->name.size && address - entry->start < entry->size);
    for (entry++; entry < map->entries.items + map->entries.count; entry++)
        assert(address - entry->start >= entry->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600);
    struct perf_map map = {0};
    for (struct str rest = {(const char *)data, size}; rest.size;) {
        struct str text = str_next(&rest, '\0');
        bool failed = str_consume(&text, STR("!")) && ftruncate(fd, 0) != 0;
        failed |= write(fd, text.data, text.size) < 0;
        assert(!failed);
        look_up(&map, 0x1008);
        if (map.entries.count)
            look_up(&map, map.entries.items[size % map.entries.count].start);
    }
    perf_map_deinit(&map);
    close(fd);
    unlink(path);
    return 0;
}
