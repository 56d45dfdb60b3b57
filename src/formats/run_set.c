#include "formats/run_set.h"

#include <sys/stat.h>

#include "profile/copy.h"

enum { MOST_PROFILES = 200, MOST_ROWS = 200000 };

static struct profile *load(const struct filter *filter, struct str file)
{
    struct stat status;
    char *path = str_dup(file);
    struct profile *profile = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        profile = xcalloc(1, sizeof *profile);
        struct file_set files = {.paths = &path, .count = 1, .filter = filter};
        /* The filter may leave nothing of this run, or it may have been rotated out by now. */
        struct error *error = file_set_merge(files, profile);
        if (error) {
            profile_deinit(profile);
            free(profile);
            profile = NULL;
        }
        error_free(error);
    }
    free(path);
    return profile;
}

void run_set_load_slowest(const struct filter *filter, struct run_list *list)
{
    run_list_sort(list, RUNS_BY_DURATION);
    size_t rows = 0;
    for (size_t i = 0; i < list->runs.count && i < MOST_PROFILES && rows < MOST_ROWS; i++) {
        struct listed_run *run = &list->runs.items[i];
        if (!run->shares_file && (run->profile = load(filter, run->file)))
            rows += profile_row_count(run->profile);
    }
}
