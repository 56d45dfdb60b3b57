#include "store/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int listing_visit(int folder, file_visitor *visit, void *context)
{
    int listing_fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = listing_fd < 0 ? NULL : fdopendir(listing_fd);
    if (!listing) {
        int error = errno;
        if (listing_fd >= 0)
            close(listing_fd);
        return error;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            visit(entry->d_name, status.st_size, context);
    }
    closedir(listing);
    return 0;
}
