#include "store/folder.h"

#include "base/clock.h"
#include "store/listing.h"
#include "store/rotation.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Adding up the folder's files is slow, so the sum is reused for this many times as long as it
 * took. */
enum { USAGE_LIFETIME_FACTOR = 50 };

static void add_size(const char *name, int64_t size, void *sum)
{
    (void)name;
    *(int64_t *)sum += size;
}

static int refresh_usage(struct folder_usage *usage, int folder)
{
    struct stat status;
    if (fstat(folder, &status) != 0)
        return errno;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    if (status.st_dev == usage->device && status.st_ino == usage->inode &&
        start_ns < usage->valid_until_ns)
        return 0;

    /* Measured in CPU time, so that a busy machine doesn't make an old sum last longer. */
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    *usage = (struct folder_usage){.device = status.st_dev, .inode = status.st_ino};
    int error = listing_visit(folder, add_size, &usage->bytes);
    if (!error)
        usage->valid_until_ns =
            start_ns + USAGE_LIFETIME_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
    return error;
}

static int write_all(int fd, const struct buffer *content)
{
    /* Writing past this limit would kill the process with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && content->length > limit.rlim_cur)
        return EFBIG;
    for (size_t done = 0; done < content->length;) {
        ssize_t written = write(fd, content->bytes + done, content->length - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += MAX(written, 0);
    }
    return 0;
}

static int write_whole(int folder, const char *name, const struct buffer *content)
{
    char temporary[NAME_MAX + 1];
    snprintf(temporary, sizeof temporary, ".%s.tmp", name);
    int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return errno;
    int error = write_all(fd, content);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && renameat(folder, temporary, folder, name) != 0)
        error = errno;
    if (error)
        unlinkat(folder, temporary, 0);
    return error;
}

static const char *save_in(struct folder_usage *usage, int folder, struct folder_limit limit,
                           const char *name, const struct buffer *run, const struct buffer *meta)
{
    int64_t size = (int64_t)(run->length + meta->length);
    int error = limit.bytes > 0 ? refresh_usage(usage, folder) : 0;
    if (error)
        return strerror(error);
    bool is_full = limit.bytes > 0 && usage->bytes + size > limit.bytes;
    if (is_full && !limit.rotates)
        return "it would pass xhprof.output_limit; raise that, or set xhprof.output_rotate";
    if (is_full && !rotation_make_room(folder, limit.bytes, size, &usage->bytes))
        return "it would pass xhprof.output_limit, even if old runs were deleted; raise that";

    char meta_name[NAME_MAX + 1];
    snprintf(meta_name, sizeof meta_name, "%s.meta", name);
    error = write_whole(folder, meta_name, meta);
    if (!error && (error = write_whole(folder, name, run)))
        unlinkat(folder, meta_name, 0);
    if (error)
        return strerror(error);
    usage->bytes += size;
    return NULL;
}

const char *folder_save(struct folder_usage *usage, const char *folder, struct folder_limit limit,
                        const char *name, const struct buffer *run, const struct buffer *meta)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    const char *failure = save_in(usage, fd, limit, name, run, meta);
    close(fd);
    return failure;
}
