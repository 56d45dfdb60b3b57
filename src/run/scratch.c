#include "run/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/str.h"

/* The extension saves no run that is larger than PLENTY. */
enum { PLENTY = 1 << 30, PROBE_SIZE = 16 << 10, OPEN_FOLDERS = 4 };

int scratch_probe(const char *folder)
{
    char *path = xasprintf("%s/.xhstack-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC), code = fd < 0 ? errno : 0;
    if (fd >= 0) {
        unlink(path);
        /* Going past the limit on a file's size would kill us with SIGXFSZ. */
        struct rlimit limit = {.rlim_cur = PROBE_SIZE};
        getrlimit(RLIMIT_FSIZE, &limit);
        code = limit.rlim_cur == 0
                   ? EFBIG
                   : posix_fallocate(fd, 0, limit.rlim_cur < PROBE_SIZE ? 1 : PROBE_SIZE);
        close(fd);
    }
    free(path);
    return code;
}

/* At least 1 for a folder that can be written, since not every file system tells its room. */
static uint64_t room_in(const char *folder)
{
    struct statvfs disk;
    if (scratch_probe(folder) != 0)
        return 0;
    return 1 + (statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0);
}

static const char *roomiest(const char *preferred)
{
    const char *others[] = {"/tmp", "/var/tmp", "/dev/shm"}, *best = preferred;
    uint64_t most = room_in(preferred);
    for (size_t i = 0; most < PLENTY && i < ARRAY_SIZE(others); i++) {
        uint64_t room = room_in(others[i]);
        if (room > most) {
            most = room;
            best = others[i];
        }
    }
    return most ? best : room_in(".") ? "." : NULL;
}

struct error *scratch_make(struct warnings *warnings, char **folder)
{
    const char *preferred = getenv("TMPDIR");
    if (!preferred || !*preferred)
        preferred = "/tmp";
    const char *parent = roomiest(preferred);
    int code = parent == preferred ? 0 : scratch_probe(preferred);
    if (!parent)
        return error_errno(code, "cannot write in %s (see $TMPDIR), nor in any other usual place",
                           preferred);
    if (code)
        warnings_add(warnings, "cannot write in %s (see $TMPDIR): %s; using %s instead", preferred,
                     strerror(code), parent);

    char *name = xasprintf("%s/xhstack-run.XXXXXX", parent);
    /* The script and its children may change their working folder. */
    *folder = mkdtemp(name) ? realpath(name, NULL) : NULL;
    struct error *error =
        *folder ? NULL : error_errno(errno, "cannot make a folder in %s (see $TMPDIR)", parent);
    free(name);
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(const char *folder)
{
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
