#include "record/source_files.h"

#include <unistd.h>

#include "base/clock.h"
#include "profile/source_digest.h"
#include "symbols/target_file.h"

enum { LARGEST_SOURCE = 16 << 20 };

static int open_in_target(pid_t tid, struct str path, struct stat *status)
{
    char *name = str_dup(path);
    int fd = target_file_open(tid, name, status);
    free(name);
    return fd;
}

static int64_t written_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

int64_t file_written_ns(pid_t tid, struct str path)
{
    struct stat status;
    int fd = open_in_target(tid, path, &status);
    if (fd < 0)
        return 0;
    close(fd);
    return written_ns(&status);
}

static uint64_t read_digest(int fd, size_t size)
{
    char *bytes = xmalloc(size + 1);
    bool is_whole = read(fd, bytes, size + 1) == (ssize_t)size;
    uint64_t digest = is_whole ? source_digest((struct str){bytes, size}) : DIGEST_UNKNOWN;
    free(bytes);
    return digest;
}

uint64_t source_file_digest(pid_t tid, struct str path, int64_t compiled_ns)
{
    struct stat status;
    int fd = str_starts_with(path, STR("/")) ? open_in_target(tid, path, &status) : -1;
    if (fd < 0)
        return DIGEST_UNKNOWN;
    uint64_t digest = DIGEST_UNKNOWN;
    if (compiled_ns && written_ns(&status) > compiled_ns)
        digest = DIGEST_NONE_FITS;
    else if (status.st_size <= LARGEST_SOURCE)
        digest = read_digest(fd, (size_t)status.st_size);
    close(fd);
    return digest;
}
