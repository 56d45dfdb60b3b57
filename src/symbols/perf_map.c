#include "symbols/perf_map.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/task.h"
#include "symbols/target_file.h"

enum { CHUNK_SIZE = 64 << 10, TAIL_SIZE = 256, LARGEST_MAP = 256 << 20, NAME_OVERHEAD = 48 };
enum { ALLOWANCE = 6 << 20 }; /* the size of a file whose budget is 256 MiB */
enum { MOST_SEARCHES = 1 << 16 };
enum { CLOCK_SLACK_S = 2 }; /* some file systems keep coarse times */

/* How long a name is trusted before the file is checked again. An address gets a new name only when
 * its code is replaced, which is rare. */
#define RECHECK_NS (5 * NS_PER_MS)

static void forget_searches(struct perf_map *map)
{
    id_map_deinit(&map->by_address);
    vector_deinit(&map->searches);
}

void perf_map_deinit(struct perf_map *map)
{
    forget_searches(map);
    vector_deinit(&map->entries);
    string_table_deinit(&map->names);
}

static time_t start_time(pid_t pid)
{
    struct task_stat stat;
    if (!task_read_stat(pid, pid, &stat))
        return 0;
    time_t booted = (clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND;
    return booted + (time_t)stat.started / sysconf(_SC_CLK_TCK);
}

static void identify_process(struct perf_map *map, pid_t tid)
{
    struct task_status status;
    if (!task_read_status(tid, &status))
        return;
    map->own_pid = status.inner_pid;
    snprintf(map->path, sizeof map->path, "/tmp/perf-%d.map", map->own_pid);
    budget_init(&map->budget, str_of(map->path), "names", map->warnings);
    budget_allow_for_file(&map->budget, ALLOWANCE);
    map->owner = status.file_user;
    map->started = start_time(status.pid);
}

/* "START SIZE name", in hexadecimal. */
static void add_line(struct perf_map *map, struct str line)
{
    struct perf_map_entry entry;
    if (!str_to_u64(str_next_word(&line), 16, &entry.start) ||
        !str_to_u64(str_next_word(&line), 16, &entry.size) || str_trim(line).size == 0)
        return;
    size_t known = map->names.strings.count;
    entry.name = string_table_keep(&map->names, str_trim(line));
    vector_push(&map->entries, entry);
    /* Names are kept for good, but a rewritten file's entries take the room of the old ones. */
    if (map->names.strings.count > known)
        budget_take(&map->budget, entry.name.size + NAME_OVERHEAD);
    if (map->entries.count > map->most_entries) {
        map->most_entries++;
        budget_take(&map->budget, sizeof entry);
    }
}

static void read_new_lines(struct perf_map *map, int fd)
{
    char *chunk = xmalloc(CHUNK_SIZE);
    for (ssize_t size;
         budget_lasts(&map->budget) && (size = pread(fd, chunk, CHUNK_SIZE, map->offset)) > 0;) {
        /* A line without its end is still being written, unless it is absurdly long. */
        const char *last = memrchr(chunk, '\n', (size_t)size);
        if (!last && size < CHUNK_SIZE)
            break;
        struct str lines = {chunk, last ? (size_t)(last + 1 - chunk) : 0};
        map->offset += last ? (off_t)lines.size : size;
        while (lines.size)
            add_line(map, str_next(&lines, '\n'));
    }
    free(chunk);
}

/* Java rewrites its map in place, and mostly makes it longer. That shows in the last lines read. */
static uint64_t hash_tail(const struct perf_map *map, int fd)
{
    char tail[TAIL_SIZE];
    off_t size = map->offset < TAIL_SIZE ? map->offset : TAIL_SIZE;
    ssize_t got = pread(fd, tail, (size_t)size, map->offset - size);
    return got > 0 ? hash_bytes(tail, (size_t)got) : 0;
}

static void catch_up(struct perf_map *map, pid_t tid)
{
    struct stat status;
    int fd = target_file_open(tid, map->path, &status);
    if (fd < 0)
        return;
    /* Anyone can write to /tmp, and an earlier process with this id may have left its map there. */
    bool trusted = (status.st_uid == map->owner || status.st_uid == 0) &&
                   status.st_mtime + CLOCK_SLACK_S >= map->started;
    if (trusted && (status.st_ino != map->inode || hash_tail(map, fd) != map->tail_hash)) {
        map->inode = status.st_ino;
        map->offset = 0;
        map->tail_hash = 0;
        map->entries.count = 0;
        forget_searches(map);
    }
    if (trusted && status.st_size > LARGEST_MAP)
        budget_refuse(&map->budget, "is too large");
    if (trusted && status.st_size > map->offset) {
        read_new_lines(map, fd);
        map->tail_hash = hash_tail(map, fd);
    }
    close(fd);
}

/* Searches, newest first, only the entries that this address hasn't been compared with. */
static const struct perf_map_entry *search(struct perf_map *map, uint64_t address)
{
    uint32_t id = id_map_intern(&map->by_address, address, (uint32_t)map->searches.count);
    if (id >= map->searches.count)
        vector_push(&map->searches, (struct perf_map_search){.found = NO_ID});
    struct perf_map_search *known = &map->searches.items[id];
    for (size_t i = map->entries.count; i-- > known->searched;) {
        if (address - map->entries.items[i].start < map->entries.items[i].size) {
            known->found = (uint32_t)i;
            break;
        }
    }
    known->searched = (uint32_t)map->entries.count;
    return known->found == NO_ID ? NULL : &map->entries.items[known->found];
}

static const struct perf_map_entry *find(struct perf_map *map, pid_t tid, uint64_t address)
{
    if (map->searches.count >= MOST_SEARCHES)
        forget_searches(map);
    int64_t now = monotonic_ns();
    bool fresh = now - map->read_ns < RECHECK_NS;
    const struct perf_map_entry *entry = fresh ? search(map, address) : NULL;
    if (entry || (fresh && !map->inode) || !budget_begin(&map->budget))
        return entry;
    catch_up(map, tid);
    map->read_ns = now;
    entry = search(map, address);
    budget_end(&map->budget);
    return entry;
}

const struct perf_map_entry *perf_map_find(struct perf_map *map, pid_t tid, uint64_t address)
{
    if (!map->own_pid)
        identify_process(map, tid);
    /* Once the file isn't followed any more, its old names may be wrong. */
    if (!map->own_pid || map->budget.is_spent)
        return NULL;
    const struct perf_map_entry *entry = find(map, tid, address);
    return map->budget.is_spent ? NULL : entry;
}
