#include "formats/io/directory.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/str.h"

void path_list_deinit(path_list *paths)
{
    vector_each (path, paths)
        free(*path);
    vector_deinit(paths);
}

static bool may_be_profile(DIR *folder, const struct dirent *entry)
{
    if (entry->d_name[0] == '.' || str_ends_with(str_of(entry->d_name), STR(META_SUFFIX)))
        return false;
    struct stat status;
    return entry->d_type == DT_REG ||
           (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

struct error *directory_list_profiles(const char *folder, path_list *paths)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return error_errno(errno, "cannot read the folder %s", folder);
    const char *slash = str_ends_with(str_of(folder), STR("/")) ? "" : "/";
    for (struct dirent *entry; errno = 0, (entry = readdir(stream));)
        if (may_be_profile(stream, entry))
            vector_push(paths, xasprintf("%s%s%s", folder, slash, entry->d_name));
    int code = errno;
    closedir(stream);
    vector_sort(paths, compare_paths);
    return code ? error_errno(code, "cannot read the folder %s", folder) : NULL;
}
