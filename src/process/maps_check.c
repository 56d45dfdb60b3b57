#include "process/maps_check.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "process/probe.h"

/* The kernel's PROCMAP_QUERY, which older headers lack. */
struct mapping_query {
    uint64_t size, flags, address;
    uint64_t start, end, permissions, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};
#define QUERY_MAPPING _IOWR('f', 17, struct mapping_query)

void maps_check_init(struct maps_check *check)
{
    *check = (struct maps_check){.fd = -1};
}

void maps_check_deinit(struct maps_check *check)
{
    if (check->fd >= 0)
        close(check->fd);
    check->fd = -1;
}

static bool link_matches(pid_t tid, const struct mapping *mapping)
{
    char link[80], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
             mapping->end);
    ssize_t size = readlink(link, target, sizeof target);
    if (size < 0)
        return errno != ENOENT;
    /* The maps spell a newline in a way that can't be told from those four characters. */
    if (str_contains(mapping->path, STR("\\012")))
        return true;
    struct str rest = {target, (size_t)size};
    return str_consume(&rest, mapping->path) &&
           str_equal(rest, mapping->deleted ? STR(" (deleted)") : STR(""));
}

bool maps_check_holds(struct maps_check *check, pid_t tid, const struct mapping *mapping)
{
    if (check->by_link)
        return link_matches(tid, mapping);
    if (check->fd < 0) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/maps", tid);
        check->fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    struct mapping_query query = {.size = sizeof query, .address = mapping->start};
    int code = ioctl(check->fd, QUERY_MAPPING, &query) == 0 ? 0 : errno;
    if (!descriptor_is_affordable(check->fd))
        maps_check_deinit(check);
    if (!code)
        return query.inode == mapping->inode &&
               makedev(query.major, query.minor) == mapping->device &&
               query.start - query.offset == mapping->start - mapping->offset;
    if (code != ENOTTY && code != EINVAL)
        return false;
    maps_check_deinit(check);
    check->by_link = true;
    return link_matches(tid, mapping);
}
