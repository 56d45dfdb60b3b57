#include "formats/file_set.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "formats/stretch_reader.h"
#include "naming/namer.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/metric.h"

enum { MOST_VALUES_LISTED = 8 };

/* Runs of different kinds can't be added, so of files that have several, one kind is used. */
enum run_kind { KIND_NONE, KIND_TRACED, KIND_SAMPLED, KIND_ALLOCATIONS, KIND_COUNT };

static const struct {
    const char *adjective, *measured;
} kinds[] = {
    [KIND_TRACED] = {"traced", "calls"},
    [KIND_SAMPLED] = {"sampled", "samples"},
    [KIND_ALLOCATIONS] = {"allocation", "allocations"},
};

typedef struct error *profile_callback(void *context, const struct profile *profile);

/* Stands between the readers and `take`, and applies the filter. */
struct loader {
    struct profile_sink sink;
    const struct filter *filter;
    struct namer *namer; /* NULL unless there are debug files to look for */
    profile_callback *take;
    void *context;
    struct run_list *runs; /* if not NULL, is given each run that passes the filter */
    enum run_kind wanted;  /* KIND_NONE takes all */
    size_t left_out[KIND_COUNT];
    bool by_functions;               /* apply --focus and --ignore too, not only the labels */
    bool needs_all;                  /* a bad run is an error */
    bool has_labelled;               /* something had the labels that the filter asks for */
    bool has_taken;                  /* something passed the whole filter */
    struct string_table labels_seen; /* "key=value", a few for each of the filter's keys */
};

static void remember_labels(struct loader *loader, const struct profile *profile)
{
    struct buffer pair = {0};
    size_t rows = profile->shape == PROFILE_TREE ? profile->samples.count : 1;
    for (size_t row = 0; row < rows; row++) {
        vector_each (label, &loader->filter->labels) {
            struct str value = profile_row_label(profile, row, label->key);
            if (value.size == 0 || loader->labels_seen.strings.count > MOST_VALUES_LISTED)
                continue;
            pair.size = 0;
            buffer_printf(&pair, "%.*s=%.*s", STR_ARG(label->key), STR_ARG(value));
            string_table_intern(&loader->labels_seen, buffer_str(&pair));
        }
    }
    buffer_deinit(&pair);
}

static struct error *pass_on(struct loader *loader, const struct profile *profile, bool is_empty)
{
    loader->has_taken |= !is_empty;
    if (loader->runs && !is_empty)
        run_list_add(loader->runs, str_of(loader->sink.source), profile);
    return loader->take ? loader->take(loader->context, profile) : NULL;
}

static enum run_kind kind_of(const struct profile *profile)
{
    if (profile_is_sampled_run(profile))
        return KIND_SAMPLED;
    if (str_equal(profile_fact(profile, FACT_MEASURED), str_of(kinds[KIND_ALLOCATIONS].measured)))
        return KIND_ALLOCATIONS;
    return profile_find_metric(profile, METRIC_SAMPLES) < 0 ? KIND_TRACED : KIND_NONE;
}

static struct error *take_labelled(struct loader *loader, const struct profile *profile)
{
    loader->has_labelled = true;
    enum run_kind kind = kind_of(profile);
    if (loader->wanted && kind && kind != loader->wanted) {
        loader->left_out[kind]++;
        return NULL;
    }
    if (!loader->by_functions)
        return pass_on(loader, profile, false);
    struct profile part;
    struct error *error = filter_by_functions(loader->filter, profile, &part);
    if (!error)
        error = pass_on(loader, &part,
                        part.samples.count == 0 && filter_chooses_chains(loader->filter));
    profile_deinit(&part);
    return error;
}

static struct error *take_profile(struct profile_sink *sink, struct profile *profile)
{
    struct loader *loader = container_of(sink, struct loader, sink);
    struct error *error = loader->namer ? namer_apply(loader->namer, profile) : NULL;
    if (error)
        return error;
    if (loader->filter->labels.count == 0)
        return take_labelled(loader, profile);
    remember_labels(loader, profile);
    struct profile part;
    error = filter_by_labels(loader->filter, profile, &part);
    if (!error && profile_row_count(&part))
        error = take_labelled(loader, &part);
    profile_deinit(&part);
    return error;
}

static struct error *label_missing(struct str key)
{
    bool is_id = str_equal(key, STR("tid"));
    return error_new("nothing in the profiles has the label '%.*s'%s", STR_ARG(key),
                     is_id ? "; record with --per-thread" : "");
}

static struct error *reject_labels(const struct loader *loader)
{
    size_t count = loader->labels_seen.strings.count;
    if (count && loader->filter->labels.count == 1 &&
        str_equal(loader->filter->labels.items[0].key, LABEL_IDLE))
        return error_new("every thread was idle all the time, so nothing is left");
    if (count == 0)
        return label_missing(loader->filter->labels.items[0].key);
    struct buffer list = {0};
    for (size_t i = 0; i < count && i < MOST_VALUES_LISTED; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", loader->labels_seen.strings.items[i].data);
    struct error *error =
        error_new("nothing has the labels asked for; the profiles have %s%s",
                  buffer_c_string(&list), count > MOST_VALUES_LISTED ? " and more" : "");
    buffer_deinit(&list);
    return error;
}

static struct error *reject_functions(void)
{
    return error_new("--focus and --ignore leave no call chain; they take a part of a function's "
                     "name or path, in its own case");
}

static void say_left_out(struct file_set files, const struct loader *loader)
{
    for (enum run_kind kind = KIND_TRACED; kind < KIND_COUNT; kind++) {
        size_t count = loader->left_out[kind];
        if (count)
            warnings_add(
                files.warnings,
                "using the %s runs, and leaving out %zu %s %s, as the two kinds can't be added; "
                "--label measured=%s shows %s",
                kinds[loader->wanted].adjective, count, kinds[kind].adjective,
                count == 1 ? "run" : "runs", kinds[kind].measured, count == 1 ? "it" : "them");
    }
}

static struct error *read_all(struct file_set files, struct loader loader)
{
    loader.sink.take = take_profile;
    loader.sink.warnings = files.warnings;
    loader.filter = files.filter;
    struct error *error =
        namer_new(files.filter->debug_folders.items, files.filter->debug_folders.count,
                  files.warnings, &loader.namer);
    bool is_whole = stretch_is_whole(files.filter->stretch);
    for (int i = 0; !error && is_whole && i < files.count; i++)
        error = format_read_path(files.paths[i], &loader.sink);
    if (!error && !is_whole)
        error = format_read_stretch(files.paths, files.count, files.filter->stretch, &loader.sink);
    if (!error && !loader.has_labelled && files.filter->labels.count)
        error = reject_labels(&loader);
    if (!error && !loader.has_taken)
        error = loader.by_functions ? reject_functions()
                                    : error_new("%s holds no profile", files.paths[0]);
    if (!error && loader.needs_all && loader.sink.bad_runs)
        error = error_new("a budget must hold in each run, and not all of them can be read");
    if (!error)
        say_left_out(files, &loader);
    string_table_deinit(&loader.labels_seen);
    namer_free(loader.namer);
    return error;
}

static void note_name(const char *name, bool seen[KIND_COUNT])
{
    if (name[0] == '.' || str_ends_with(str_of(name), STR(".meta")))
        return;
    if (strstr(name, "-allocations."))
        seen[KIND_ALLOCATIONS] = true;
    else
        seen[strstr(name, "-sampled.") ? KIND_SAMPLED : KIND_TRACED] = true;
}

/* Goes by the names that the extension gives. False for a pipe, which can't be read twice. */
static bool note_names(struct file_set files, bool seen[KIND_COUNT])
{
    for (int i = 0; i < files.count; i++) {
        struct stat status;
        if (strcmp(files.paths[i], "-") == 0 || stat(files.paths[i], &status) != 0 ||
            !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            return false;
        DIR *folder = opendir(files.paths[i]);
        if (!folder) {
            note_name(str_basename(str_of(files.paths[i])).data, seen);
            continue;
        }
        for (const struct dirent *entry; (entry = readdir(folder));)
            note_name(entry->d_name, seen);
        closedir(folder);
    }
    return true;
}

static struct error *count_kind(void *counts, const struct profile *profile)
{
    ((size_t *)counts)[kind_of(profile)]++;
    return NULL;
}

/* Keeps the kind that has most runs in the set that has fewest, and traces if that is a tie. */
static enum run_kind kind_to_keep(const struct file_set *sets, int set_count)
{
    bool seen[KIND_COUNT] = {0};
    for (int i = 0; i < set_count; i++)
        if (!note_names(sets[i], seen))
            return KIND_NONE;
    if (seen[KIND_TRACED] + seen[KIND_SAMPLED] + seen[KIND_ALLOCATIONS] < 2)
        return KIND_NONE;
    size_t fewest[KIND_COUNT] = {0};
    for (int i = 0; i < set_count; i++) {
        size_t counts[KIND_COUNT] = {0};
        struct file_set quiet = sets[i];
        quiet.warnings = NULL;
        /* The real reading meets the same error, and reports it. */
        error_free(read_all(quiet, (struct loader){.take = count_kind, .context = counts}));
        for (enum run_kind kind = KIND_TRACED; kind < KIND_COUNT; kind++)
            if (i == 0 || counts[kind] < fewest[kind])
                fewest[kind] = counts[kind];
    }
    enum run_kind kept = KIND_NONE;
    for (enum run_kind kind = KIND_TRACED; kind < KIND_COUNT; kind++)
        if (fewest[kind] > fewest[kept])
            kept = kind;
    return kept;
}

/* Gives `take` what the filter leaves of each profile in turn. */
static struct error *for_each_profile(struct file_set files, enum run_kind wanted,
                                      profile_callback *take, void *context)
{
    return read_all(files, (struct loader){.take = take,
                                           .context = context,
                                           .wanted = wanted,
                                           .by_functions = filter_has_functions(files.filter)});
}

static struct error *merge_into(void *sum, const struct profile *profile)
{
    return profile_merge(sum, profile);
}

/* To filter a trace by function, its chains must be estimated first, which is slow. So that part of
 * the filter is applied once, after the merge, rather than to each of a thousand traces. */
struct error *file_set_merge_and_list(struct file_set files, struct run_list *runs,
                                      struct profile *sum)
{
    profile_init(sum, PROFILE_TREE);
    struct loader loader = {.take = merge_into, .context = sum, .runs = runs};
    loader.wanted = kind_to_keep(&files, 1);
    loader.sink.sum = files.filter->labels.count || loader.wanted > KIND_TRACED ? NULL : sum;
    struct error *error = read_all(files, loader);
    if (error || !filter_has_functions(files.filter))
        return error;
    struct profile whole = *sum;
    error = filter_by_functions(files.filter, &whole, sum);
    profile_deinit(&whole);
    return error || sum->samples.count || !filter_chooses_chains(files.filter) ? error
                                                                               : reject_functions();
}

struct error *file_set_merge(struct file_set files, struct profile *sum)
{
    return file_set_merge_and_list(files, NULL, sum);
}

struct error *file_set_list(struct file_set files, struct run_list *runs)
{
    return read_all(
        files, (struct loader){.runs = runs, .by_functions = filter_has_functions(files.filter)});
}

static struct error *add_to_groups(void *groups, const struct profile *profile)
{
    return groups_add(groups, profile);
}

struct error *file_set_group(struct file_set files, struct groups *groups)
{
    enum run_kind wanted =
        str_equal(groups->key, FACT_MEASURED) ? KIND_NONE : kind_to_keep(&files, 1);
    struct error *error = for_each_profile(files, wanted, add_to_groups, groups);
    if (error)
        return error;
    size_t count = groups->list.count;
    if (count == 0 || (count == 1 && groups->list.items[0].value.size == 0))
        return label_missing(groups->key);
    return NULL;
}

struct budget_checker {
    budget_list *budgets;
    struct run_list runs;
};

static struct error *check_budgets(void *context, const struct profile *run)
{
    struct budget_checker *checker = context;
    struct str file = checker->runs.runs.count ? vector_last(&checker->runs.runs)->file : STR("");
    struct error *error = NULL;
    vector_each (budget, checker->budgets)
        error = error ? error : budget_check(budget, run, file);
    return error;
}

struct error *file_set_check_budgets(struct file_set files, budget_list *budgets)
{
    struct budget_checker checker = {.budgets = budgets};
    struct error *error =
        read_all(files, (struct loader){.take = check_budgets,
                                        .context = &checker,
                                        .runs = &checker.runs,
                                        .needs_all = true,
                                        .by_functions = filter_has_functions(files.filter)});
    run_list_deinit(&checker.runs);
    vector_each (budget, budgets)
        if (!error && budget->checked == 0)
            error = error_new("no run has the metric that '%.*s' limits", STR_ARG(budget->rule));
    return error;
}

struct diff_side {
    struct diff *diff;
    enum side side;
    const struct filter *filter;
};

static struct error *add_to_side(void *context, const struct profile *run)
{
    const struct diff_side *to = context;
    return diff_add_part(to->diff, to->side, run, to->filter);
}

struct error *file_set_diff(const struct file_set sides[2], struct str metric, struct diff *diff)
{
    enum run_kind wanted = kind_to_keep(sides, 2);
    struct error *error = NULL;
    for (enum side side = BEFORE; !error && side <= AFTER; side++) {
        struct diff_side to = {diff, side, sides[side].filter};
        error = read_all(sides[side],
                         (struct loader){.take = add_to_side, .context = &to, .wanted = wanted});
    }
    /* What only one side has is a change from zero. */
    if (!error && filter_chooses_chains(sides->filter) &&
        profile_row_count(&diff->sums[BEFORE]) + profile_row_count(&diff->sums[AFTER]) == 0)
        error = reject_functions();
    for (int side = BEFORE; !error && side <= AFTER; side++) {
        size_t index;
        error = error_context(profile_pick_metric(&diff->sums[side], metric, &index), "%s",
                              sides[side].paths[0]);
    }
    if (!error)
        diff_finish(diff);
    return error;
}

char *file_set_title(struct file_set files)
{
    struct str path = strcmp(files.paths[0], "-") ? str_of(files.paths[0]) : STR("standard input");
    while (path.size > 1 && str_ends_with(path, STR("/")))
        path.size--;
    if (files.count == 1)
        return str_dup(str_basename(path));
    return xasprintf("%.*s and %d more", STR_ARG(str_basename(path)), files.count - 1);
}
