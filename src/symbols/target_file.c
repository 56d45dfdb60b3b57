#include "symbols/target_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { JUST_THE_PLACE = O_PATH | O_CLOEXEC };

static void close_keeping_errno(int fd)
{
    int code = errno;
    close(fd);
    errno = code;
}

static int find_under_root(pid_t tid, const char *path)
{
    char root_path[32];
    snprintf(root_path, sizeof root_path, "/proc/%d/root", tid);
    int root = open(root_path, JUST_THE_PLACE);
    if (root < 0)
        return -1;

    /* Absolute links must resolve under that root too. Before Linux 5.6, and under some seccomp
     * filters, they can't be made to. */
    struct open_how how = {.flags = JUST_THE_PLACE, .resolve = RESOLVE_IN_ROOT};
    int place = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (place < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        place = openat(root, path + strspn(path, "/"), JUST_THE_PLACE);
    close_keeping_errno(root);
    return place;
}

static int open_if_regular(int place, struct stat *status)
{
    if (fstat(place, status) != 0)
        return -1;
    if (!S_ISREG(status->st_mode)) {
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    /* Through the descriptor, since the path may lead elsewhere by now. Without O_NONBLOCK, a
     * lease on the file would hold us up. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int target_file_open(pid_t tid, const char *path, struct stat *status)
{
    int place = tid ? find_under_root(tid, path) : open(path, JUST_THE_PLACE);
    if (place < 0)
        return -1;
    int fd = open_if_regular(place, status);
    close_keeping_errno(place);
    return fd;
}
