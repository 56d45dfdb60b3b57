#include "profile/merge.h"

#include <inttypes.h>
#include <stdio.h>

#include "profile/copy.h"
#include "profile/metric.h"
#include "profile/shape.h"
#include "profile/stretch.h"

static void note_missing_metrics(struct profile *sum, const struct profile *has,
                                 const struct profile *lacks)
{
    for (size_t i = 0; i < has->metric_count; i++) {
        if (profile_find_metric(lacks, has->metrics[i].name) >= 0)
            continue;
        char *note = xasprintf("the metric '%.*s' is left out, since only some profiles have it",
                               STR_ARG(has->metrics[i].name));
        profile_add_note(sum, str_of(note));
        free(note);
    }
}

/* Drops the metrics that only one of the two has. Counting a missing metric as zero would make its
 * averages and shares wrong. */
static struct error *keep_shared_metrics(struct profile *sum, const struct profile *part)
{
    note_missing_metrics(sum, sum, part);
    note_missing_metrics(sum, part, sum);

    struct profile view = *sum;
    view.metric_count = 0;
    for (size_t i = 0; i < sum->metric_count; i++)
        if (profile_find_metric(part, sum->metrics[i].name) >= 0)
            view.metrics[view.metric_count++] = sum->metrics[i];
    if (view.metric_count == sum->metric_count)
        return NULL;

    struct profile narrower;
    profile_init_like(&narrower, &view, sum->shape);
    struct error *error = profile_copy_rows(&narrower, sum, NULL);
    profile_deinit(sum);
    *sum = narrower;
    return error;
}

static void add_rounds(struct profile *sum, const struct profile *part)
{
    uint64_t ours, theirs;
    char text[24] = "";
    if (str_to_u64(profile_fact(sum, STR("rounds")), 10, &ours) &&
        str_to_u64(profile_fact(part, STR("rounds")), 10, &theirs))
        snprintf(text, sizeof text, "%" PRIu64, ours + theirs);
    profile_set_fact(sum, STR("rounds"), str_of(text));
}

static void merge_facts(struct profile *sum, const struct profile *part)
{
    struct str our_mode = profile_fact(sum, STR("mode"));
    struct str their_mode = profile_fact(part, STR("mode"));
    if (our_mode.size && their_mode.size && !str_equal(our_mode, their_mode))
        profile_add_note(sum, STR("recordings of different modes are added together"));

    add_rounds(sum, part);
    size_t kept = 0;
    vector_each (fact, &sum->facts) {
        bool holds = str_equal(fact->key, STR("rounds")) ||
                     str_equal(fact->value, profile_fact(part, fact->key));
        if (holds && fact->value.size)
            sum->facts.items[kept++] = *fact;
    }
    sum->facts.count = kept;
}

static void merge_times(struct profile *sum, const struct profile *part)
{
    if (profile_starts_later_by(sum, part) > 0)
        time_log_delay(&sum->log, profile_starts_later_by(sum, part));
    if (part->start_ns && (!sum->start_ns || part->start_ns < sum->start_ns))
        sum->start_ns = part->start_ns;
    if (!sum->duration_ns || !part->duration_ns ||
        __builtin_add_overflow(sum->duration_ns, part->duration_ns, &sum->duration_ns))
        sum->duration_ns = 0;
    if (sum->period_ns == part->period_ns)
        return;
    if (sum->period_ns && part->period_ns)
        profile_add_note(sum, STR("the profiles were sampled at different rates, so the faster "
                                  "ones weigh more"));
    sum->period_ns = 0;
}

static struct error *add_rows(struct profile *sum, const struct profile *part)
{
    if (sum->shape == part->shape)
        return profile_copy_rows(sum, part, NULL);

    struct profile graph;
    struct error *error = profile_to_graph(sum->shape == PROFILE_TREE ? sum : part, &graph);
    if (sum->shape == PROFILE_TREE) {
        profile_deinit(sum);
        *sum = graph;
        return error ? error : profile_copy_rows(sum, part, NULL);
    }
    if (!error)
        error = profile_copy_rows(sum, &graph, NULL);
    profile_deinit(&graph);
    return error;
}

struct error *profile_merge(struct profile *sum, const struct profile *part)
{
    if (sum->metric_count == 0) {
        profile_deinit(sum);
        return profile_copy(part, sum);
    }
    if (part->metric_count == 0)
        return NULL;
    struct error *error = profile_check_units(sum, part);
    if (!error)
        error = keep_shared_metrics(sum, part);
    if (error)
        return error;

    sum->estimated |= part->estimated;
    sum->runs += part->runs;
    merge_times(sum, part);
    merge_facts(sum, part);
    vector_each (note, &part->notes)
        profile_add_note(sum, *note);
    error = add_rows(sum, part);
    if (sum->log.grain_ns || sum->log.is_full)
        profile_note_time_limits(sum);
    return error;
}
