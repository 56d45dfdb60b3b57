#include "formats/run_set.h"

#include <sys/stat.h>

#include "profile/copy.h"

enum { MOST_PROFILES = 200, MOST_ROWS = 200000 };

/* A file of many runs is read again for each path, so fewer are taken from it. */
enum { MOST_PATHS = 50, MOST_PATHS_OF_SHARED_FILES = 10 };

#define PATH_KEY STR("path")

static bool can_be_read_again(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct profile *load(const struct filter *filter, struct str file)
{
    char *path = str_dup(file);
    struct profile *profile = NULL;
    if (can_be_read_again(path)) {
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

struct path_runs {
    struct str path;
    size_t count;
    double duration_ns;
    bool shares_files;
};

static int compare_paths(const void *left, const void *right)
{
    const struct path_runs *a = left, *b = right;
    int order = COMPARE(b->duration_ns, a->duration_ns);
    return order ? order : str_compare(a->path, b->path);
}

/* Returns how many paths there are. `*paths` has the longest first; release it with free(). */
static size_t rank_paths(const struct run_list *list, struct path_runs **paths)
{
    struct string_table ids = {0};
    *paths = xcalloc(list->runs.count, sizeof **paths);
    vector_each (run, &list->runs) {
        struct path_runs *runs = &(*paths)[string_table_intern(&ids, run_fact(run, PATH_KEY))];
        runs->path = run_fact(run, PATH_KEY);
        runs->count++;
        runs->duration_ns += (double)run->duration_ns;
        runs->shares_files |= run->shares_file;
    }
    size_t count = ids.strings.count;
    string_table_deinit(&ids);
    qsort(*paths, count, sizeof **paths, compare_paths);
    return count;
}

static void load_path(const struct filter *filter, const struct path_runs *runs,
                      struct run_list *list)
{
    struct string_table names = {0};
    vector_each (run, &list->runs)
        if (str_equal(run_fact(run, PATH_KEY), runs->path))
            string_table_intern(&names, run->file);
    VECTOR(char *) files = {0};
    vector_each (name, &names.strings)
        if (can_be_read_again(name->data))
            vector_push(&files, (char *)name->data);

    struct filter narrower = *filter;
    narrower.labels = (__typeof__(narrower.labels)){0};
    vector_each (label, &filter->labels)
        if (!runs->shares_files || !str_equal(label->key, PATH_KEY))
            vector_push(&narrower.labels, *label);
    if (runs->shares_files)
        vector_push(&narrower.labels, (struct label){PATH_KEY, runs->path});

    if (files.count) {
        struct profile sum;
        struct error *error =
            file_set_merge((struct file_set){files.items, (int)files.count, &narrower, NULL}, &sum);
        /* Runs may have been rotated out by now, and a '*' in the path may have matched others. */
        if (!error && sum.runs >= runs->count &&
            str_equal(profile_fact(&sum, PATH_KEY), runs->path))
            vector_push(&list->paths, sum);
        else
            profile_deinit(&sum);
        error_free(error);
    }
    vector_deinit(&narrower.labels);
    vector_deinit(&files);
    string_table_deinit(&names);
}

void run_set_load_paths(const struct filter *filter, struct run_list *list)
{
    struct path_runs *paths;
    size_t count = rank_paths(list, &paths);
    for (size_t i = 0; count > 1 && i < count && i < MOST_PATHS; i++)
        if (!paths[i].shares_files || i < MOST_PATHS_OF_SHARED_FILES)
            load_path(filter, &paths[i], list);
    free(paths);
}
