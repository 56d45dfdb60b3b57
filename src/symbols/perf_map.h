/* The names that a JIT compiler gives its code in /tmp/perf-PID.map, followed as the file grows.
 * All zeroes is a map that hasn't been read. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "symbols/budget.h"

struct perf_map_entry {
    uint64_t start, size;
    struct str name;
};

struct perf_map_search {
    uint32_t searched; /* how many entries the address has been compared with */
    uint32_t found;    /* or NO_ID */
};

struct perf_map {
    struct warnings *warnings; /* may be NULL */
    struct budget budget;      /* for the life of the process, however often it rewrites the file */
    pid_t own_pid;             /* its id in its own PID namespace; 0 until read */
    char path[32];
    uid_t owner;
    time_t started; /* when the process started, on the wall clock */
    ino_t inode;
    off_t offset;       /* of the first line not yet read */
    uint64_t tail_hash; /* of the bytes before `offset` */
    int64_t read_ns;
    VECTOR(struct perf_map_entry) entries; /* as in the file: a later one overrides */
    size_t most_entries;
    VECTOR(struct perf_map_search) searches;
    struct id_map by_address;
    struct string_table names;
};

void perf_map_deinit(struct perf_map *map);

/* NULL if no entry covers the address. `tid` is a thread of the process. The entry lasts until the
 * next call, and its name as long as the map. */
const struct perf_map_entry *perf_map_find(struct perf_map *map, pid_t tid, uint64_t address);
