/* What is mapped where in a process. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset;        /* in the file */
    uint64_t device, inode; /* `device` as st_dev has it; both 0 when unknown or for no file */
    bool readable, writable, executable;
    bool deleted;    /* the file is no longer at `path` */
    struct str path; /* or "[vdso]", "[stack]" and the like, or empty; a NUL follows it */
};

/* All zeroes is empty. */
struct maps {
    VECTOR(struct mapping) mappings; /* in order of address */
    struct arena paths;
};

void maps_deinit(struct maps *maps);

/* Replaces what `maps` held with the mappings of the process that thread `tid` belongs to. */
struct error *maps_read(pid_t tid, struct maps *maps) MUST_USE;

/* The same, from text in the form of /proc/PID/maps. */
void maps_parse(struct str text, struct maps *maps);

/* Replaces what `copy` held. */
void maps_copy(const struct maps *maps, struct maps *copy);

/* Adds a copy of the mapping, in place of whatever was in its range. */
void maps_add(struct maps *maps, const struct mapping *mapping);

/* Sets `path` and `deleted` from a path as the kernel writes it. */
void mapping_set_path(struct mapping *mapping, struct str path);

/* NULL if nothing is mapped there. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);
