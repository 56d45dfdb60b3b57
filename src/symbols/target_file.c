#include "symbols/target_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATH_ONLY = O_PATH | O_CLOEXEC };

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
    int root = open(root_path, PATH_ONLY);
    if (root < 0)
        return -1;

    /* Absolute symbolic links must resolve under that root too, which takes openat2. It is missing
     * before Linux 5.6 and under some seccomp filters, and plain openat must then do. */
    struct open_how how = {.flags = PATH_ONLY, .resolve = RESOLVE_IN_ROOT};
    int path_fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (path_fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        path_fd = openat(root, path + strspn(path, "/"), PATH_ONLY);
    close_keeping_errno(root);
    return path_fd;
}

static int open_if_regular(int path_fd, struct stat *status)
{
    if (fstat(path_fd, status) != 0)
        return -1;
    if (!S_ISREG(status->st_mode)) {
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    /* Reopen through the descriptor, since the path may lead elsewhere by now. Without O_NONBLOCK,
     * a lease on the file would block the call. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", path_fd);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int target_file_open(pid_t tid, const char *path, struct stat *status)
{
    int path_fd = tid ? find_under_root(tid, path) : open(path, PATH_ONLY);
    if (path_fd < 0)
        return -1;
    int fd = open_if_regular(path_fd, status);
    close_keeping_errno(path_fd);
    return fd;
}
