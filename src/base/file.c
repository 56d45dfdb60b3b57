#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 16 << 10 };

int file_read(const char *path, size_t limit, struct buffer *contents)
{
    contents->size = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int code = 0;
    for (ssize_t size;
         !code && (size = read(fd, buffer_reserve(contents, READ_SIZE), READ_SIZE));) {
        if (size < 0)
            code = errno == EINTR ? 0 : errno;
        else if ((contents->size += (size_t)size) > limit)
            code = EFBIG;
    }
    close(fd);
    return code;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* The temporary file has a hidden name, so that a program that watches the folder doesn't take it
 * for a finished file. */
static FILE *open_temporary(struct output_file *file, mode_t mode)
{
    struct str path = str_of(file->path);
    struct str folder = str_take(path, path.size - str_basename(path).size);
    char *name = xasprintf("%.*s.xhstack-XXXXXX", STR_ARG(folder));
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0) {
        free(name);
        return NULL;
    }
    file->temporary_path = name;
    fchmod(fd, mode);
    return fdopen(fd, "w");
}

static bool is_standard_output(const struct stat *status)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == status->st_dev &&
           output.st_ino == status->st_ino;
}

static FILE *open_stream(struct output_file *file)
{
    struct stat status;
    if (strcmp(file->path, "-") == 0)
        return stdout;
    if (stat(file->path, &status) != 0)
        return errno == ENOENT ? open_temporary(file, new_file_mode()) : NULL;
    if (strncmp(file->path, "/dev/", 5) == 0 && is_standard_output(&status))
        return stdout;
    if (!S_ISREG(status.st_mode))
        return fopen(file->path, "we");

    /* Replace the file that a link points to, not the link. */
    char *real_path = realpath(file->path, NULL);
    if (!real_path)
        return NULL;
    free(file->path);
    file->path = real_path;
    return access(real_path, W_OK) == 0 ? open_temporary(file, status.st_mode & 0777) : NULL;
}

static struct error *check_opening(const char *path, struct output_file *file)
{
    if (file->stream)
        return NULL;
    struct error *error = error_errno(errno, "cannot write %s", path);
    output_file_discard(file);
    return error;
}

struct error *output_file_open(const char *path, struct output_file *file)
{
    *file = (struct output_file){.path = xstrdup(path)};
    file->stream = open_stream(file);
    return check_opening(path, file);
}

struct error *output_file_open_new(const char *path, struct output_file *file)
{
    *file = (struct output_file){.path = xstrdup(path)};
    file->stream = open_temporary(file, new_file_mode());
    return check_opening(path, file);
}

struct error *output_file_commit(struct output_file *file)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && file->temporary_path)
        written = fsync(fileno(file->stream)) == 0 && rename(file->temporary_path, file->path) == 0;

    struct error *error = NULL;
    if (written) {
        free(file->temporary_path);
        file->temporary_path = NULL;
    } else {
        error = error_errno(errno ? errno : EIO, "cannot write %s",
                            file->stream == stdout ? "to standard output" : file->path);
        clearerr(file->stream);
    }
    output_file_discard(file);
    return error;
}

void output_file_discard(struct output_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->temporary_path);
    free(file->path);
    *file = (struct output_file){0};
}

struct error *output_file_check(const char *path)
{
    /* Don't try a pipe: opening and closing it would tell its reader that the data has ended. */
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return NULL;
    struct output_file file;
    struct error *error = output_file_open(path, &file);
    if (!error)
        output_file_discard(&file);
    return error;
}
