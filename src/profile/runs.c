#include "profile/runs.h"

#include "base/clock.h"
#include "profile/copy.h"

void run_list_deinit(struct run_list *list)
{
    vector_each (run, &list->runs) {
        if (run->profile)
            profile_deinit(run->profile);
        free(run->profile);
    }
    vector_each (sum, &list->paths)
        profile_deinit(sum);
    vector_deinit(&list->paths);
    vector_deinit(&list->runs);
    string_table_deinit(&list->strings);
    arena_deinit(&list->arena);
}

static struct str intern(struct run_list *list, struct str text)
{
    uint32_t id = string_table_intern(&list->strings, text);
    return list->strings.strings.items[id];
}

static int compare_keys(const void *left, const void *right)
{
    return str_compare(((const struct label *)left)->key, ((const struct label *)right)->key);
}

static struct label_set copy_facts(struct run_list *list, const struct profile *profile)
{
    size_t count = profile->facts.count;
    if (count == 0)
        return (struct label_set){0};
    struct label *facts = arena_alloc(&list->arena, count * sizeof *facts);
    for (size_t i = 0; i < count; i++)
        facts[i] = (struct label){intern(list, profile->facts.items[i].key),
                                  intern(list, profile->facts.items[i].value)};
    qsort(facts, count, sizeof *facts, compare_keys);
    return (struct label_set){facts, count};
}

/* A trace without a ".meta" file took as long as its main(). */
static int64_t duration_of(const struct profile *profile)
{
    int wall = profile_find_metric(profile, METRIC_WALL_TIME);
    if (profile->duration_ns || wall < 0 || profile->metrics[wall].unit != UNIT_MICROSECONDS)
        return profile->duration_ns;
    int64_t duration_ns = 0;
    for (size_t row = 0; row < profile_row_count(profile); row++) {
        int64_t part_ns;
        if (profile->shape == PROFILE_GRAPH && profile->edges.items[row].caller != NO_ID)
            continue;
        if (__builtin_mul_overflow(profile_values(profile, row)[wall], NS_PER_US, &part_ns) ||
            __builtin_add_overflow(duration_ns, part_ns, &duration_ns))
            return 0;
    }
    return duration_ns > 0 ? duration_ns : 0;
}

void run_list_add(struct run_list *list, struct str file, const struct profile *profile)
{
    struct listed_run run = {
        .file = intern(list, file),
        .start_ns = profile->start_ns,
        .duration_ns = duration_of(profile),
        .facts = copy_facts(list, profile),
    };
    if (list->runs.count && str_equal(vector_last(&list->runs)->file, file))
        run.shares_file = vector_last(&list->runs)->shares_file = true;
    vector_push(&list->runs, run);
}

bool run_list_has_requests(const struct run_list *list)
{
    vector_each (run, &list->runs)
        if (run_fact(run, STR("path")).size)
            return list->runs.count > 1;
    return false;
}

int64_t run_number(const struct listed_run *run, struct str key)
{
    uint64_t number;
    return str_to_u64(run_fact(run, key), 10, &number) && number <= INT64_MAX ? (int64_t)number : 0;
}

static int compare_by(enum run_order order, const struct listed_run *a, const struct listed_run *b)
{
    switch (order) {
    case RUNS_BY_DURATION:
        return COMPARE(b->duration_ns, a->duration_ns);
    case RUNS_BY_PATH:
        return str_compare(run_fact(a, STR("path")), run_fact(b, STR("path")));
    case RUNS_BY_STATUS:
        return COMPARE(run_number(b, FACT_STATUS), run_number(a, FACT_STATUS));
    case RUNS_BY_MEMORY:
        return COMPARE(run_number(b, FACT_PEAK_MEMORY), run_number(a, FACT_PEAK_MEMORY));
    default:
        return COMPARE(a->start_ns, b->start_ns);
    }
}

static int compare_runs(const void *left, const void *right, void *order)
{
    const struct listed_run *a = left, *b = right;
    int result = compare_by(*(enum run_order *)order, a, b);
    if (result == 0)
        result = compare_by(RUNS_BY_TIME, a, b);
    return result ? result : str_compare(a->file, b->file);
}

void run_list_sort(struct run_list *list, enum run_order order)
{
    if (list->runs.count > 1)
        qsort_r(list->runs.items, list->runs.count, sizeof *list->runs.items, compare_runs, &order);
}
