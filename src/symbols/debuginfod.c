#include "symbols/debuginfod.h"

#include <errno.h>
#include <unistd.h>

#include "base/library.h"

bool debuginfod_is_set_up(void)
{
    return str_trim(str_of(getenv("DEBUGINFOD_URLS"))).size > 0;
}

static void start(struct debuginfod *debuginfod)
{
    debuginfod->started = true;
    if (!debuginfod_is_set_up())
        return;
    struct debuginfod_client *(*begin)(void) = NULL;
    const struct library_function functions[] = {
        {"debuginfod_begin", &begin},
        {"debuginfod_find_debuginfo", &debuginfod->find},
        {"debuginfod_end", &debuginfod->end},
    };
    struct error *error =
        library_load("libdebuginfod.so.1", "libdebuginfod1", functions, ARRAY_SIZE(functions));
    if (error)
        warnings_add(debuginfod->warnings, "DEBUGINFOD_URLS is set but can't be used: %s",
                     error->message);
    else
        debuginfod->client = begin();
    error_free(error);
}

void debuginfod_deinit(struct debuginfod *debuginfod)
{
    if (debuginfod->client)
        debuginfod->end(debuginfod->client);
    debuginfod->client = NULL;
}

bool debuginfod_fetch(struct debuginfod *debuginfod, struct str build_id, struct str owner,
                      struct image *image)
{
    if (!debuginfod->started)
        start(debuginfod);
    if (!debuginfod->client)
        return false;

    int fd = debuginfod->find(debuginfod->client, (const unsigned char *)build_id.data,
                              (int)build_id.size, NULL);
    if (fd < 0 && fd != -ENOENT) {
        /* A server that is down would cost its timeout again for every library. */
        warnings_add(debuginfod->warnings,
                     "debuginfod failed for %.*s: %s; going on without it (see DEBUGINFOD_URLS)",
                     STR_ARG(owner), strerror(-fd));
        debuginfod_deinit(debuginfod);
    }
    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    bool done = size > 0 && image_from_file(fd, (size_t)size, image);
    close(fd);
    return done;
}
