#include "record/births.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/str.h"

/* An id is given out a moment before its thread shows, and a search for children may be put off. */
enum { CHECKS_UNTIL_SETTLED = 3 };

void births_deinit(struct births *births)
{
    if (births->is_open)
        close(births->fd);
}

/* 0 if it isn't known. */
static uint64_t read_newest_id(struct births *births)
{
    if (!births->is_open)
        births->fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    births->is_open = births->fd >= 0;
    char line[128];
    ssize_t size = births->is_open ? pread(births->fd, line, sizeof line, 0) : 0;
    struct str last = {0};
    for (struct str rest = str_trim((struct str){line, size > 0 ? (size_t)size : 0}); rest.size;)
        last = str_next_word(&rest);
    uint64_t id;
    return str_to_u64(last, 10, &id) ? id : 0;
}

bool births_are_recent(struct births *births)
{
    uint64_t id = read_newest_id(births);
    if (!id || id != births->newest_id)
        births->quiet_checks = 0;
    else if (births->quiet_checks < CHECKS_UNTIL_SETTLED)
        births->quiet_checks++;
    births->newest_id = id;
    return births->quiet_checks < CHECKS_UNTIL_SETTLED;
}
