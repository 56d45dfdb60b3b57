#include "watch/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Most file systems give even the smallest file this much. */
enum { BLOCK_SIZE = 4096 };

struct saved_file {
    char *name;
    uint64_t bytes;
};

typedef VECTOR(struct saved_file) file_list;

/* Dumps hold command lines and requests, so a new folder is closed to other users. */
static struct error *make_folder(const char *path)
{
    if (mkdir(path, 0750) == 0 || errno == EEXIST)
        return NULL;
    return error_errno(errno, "cannot make the folder %s", path);
}

struct error *stall_folder_open(const char *path, uint64_t most_bytes, struct stall_folder *folder)
{
    *folder = (struct stall_folder){.path = path, .most_bytes = most_bytes};
    struct error *error = make_folder(path);
    if (error)
        return error;
    char *trial = stall_folder_path(folder, "stall", PROFILE_SUFFIX);
    struct output_file file;
    error = output_file_open_new(trial, &file);
    if (!error)
        output_file_discard(&file);
    free(trial);
    int code = error ? error->code : 0;
    error_free(error);
    /* A disk that is full now may have room by the first stall. */
    if (code == 0 || code == ENOSPC || code == EDQUOT)
        return NULL;
    return error_errno(code, "cannot save stalls in %s", path);
}

char *stall_name(int64_t epoch_ns, pid_t tid)
{
    time_t seconds = epoch_ns / NS_PER_SECOND;
    struct tm time;
    char text[32];
    strftime(text, sizeof text, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &time));
    return xasprintf("stall-%s.%03dZ-%d", text, (int)(epoch_ns % NS_PER_SECOND / NS_PER_MS), tid);
}

char *stall_folder_path(const struct stall_folder *folder, const char *name, const char *suffix)
{
    const char *slash = str_ends_with(str_of(folder->path), STR("/")) ? "" : "/";
    return xasprintf("%s%s%s%s", folder->path, slash, name, suffix);
}

static uint64_t bytes_on_disk(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

/* Strict, so that a stall is kept once somebody has added "-keep" to its name. */
static bool is_our_name(const char *name, const char *suffix)
{
    int end = 0;
    return sscanf(name, "stall-%*8[0-9]T%*6[0-9].%*3[0-9]Z-%*[0-9]%n", &end) == 0 && end > 0 &&
           strcmp(name + end, suffix) == 0;
}

static bool is_profile(const char *name)
{
    return is_our_name(name, PROFILE_SUFFIX);
}

static bool is_dump(const char *name)
{
    return is_our_name(name, DUMP_SUFFIX);
}

static int compare_files(const void *left, const void *right)
{
    const struct saved_file *a = left, *b = right;
    return strcmp(a->name, b->name);
}

/* Lists the saved files, oldest first and each dump before its profile. Returns their size. */
static uint64_t list_files(DIR *listing, file_list *files)
{
    uint64_t total = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if ((!is_profile(entry->d_name) && !is_dump(entry->d_name)) ||
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        uint64_t bytes = bytes_on_disk((uint64_t)status.st_size);
        vector_push(files, (struct saved_file){xstrdup(entry->d_name), bytes});
        total += bytes;
    }
    vector_sort(files, compare_files);
    return total;
}

static struct str stall_of(const char *file)
{
    return str_take(str_of(file),
                    strlen(file) - strlen(is_dump(file) ? DUMP_SUFFIX : PROFILE_SUFFIX));
}

/* The folder is read each time, since people move files out of it. */
static void delete_oldest(struct stall_folder *folder, const char *spared)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return;
    file_list files = {0};
    uint64_t total = list_files(listing, &files);
    struct str last_gone = STR("");
    vector_each (file, &files) {
        struct str stall = stall_of(file->name);
        bool must_go = total > folder->most_bytes || str_equal(stall, last_gone);
        if (!must_go || str_equal(stall, str_of(spared)) ||
            unlinkat(dirfd(listing), file->name, 0) != 0)
            continue;
        total -= file->bytes;
        folder->deleted += is_profile(file->name);
        last_gone = stall;
    }
    vector_each (file, &files)
        free(file->name);
    vector_deinit(&files);
    closedir(listing);
}

static struct error *write_file(const struct stall_folder *folder, const char *name,
                                const char *suffix, struct str contents)
{
    char *path = stall_folder_path(folder, name, suffix);
    struct output_file file;
    struct error *error = output_file_open_new(path, &file);
    free(path);
    if (error)
        return error;
    fwrite(contents.data, 1, contents.size, file.stream);
    return output_file_commit(&file);
}

struct error *stall_folder_save(struct stall_folder *folder, const char *name, struct str profile,
                                struct str dump)
{
    uint64_t bytes = bytes_on_disk(profile.size) + bytes_on_disk(dump.size);
    if (bytes > folder->most_bytes)
        return error_new("a stall of %ju KiB is too large for %s; raise --max-disk",
                         (uintmax_t)(bytes >> 10), folder->path);
    struct error *error = make_folder(folder->path);
    if (!error)
        error = write_file(folder, name, PROFILE_SUFFIX, profile);
    if (error)
        return error;
    if (dump.size)
        error = write_file(folder, name, DUMP_SUFFIX, dump);
    delete_oldest(folder, name);
    return error;
}
