#include "formats/html/data.h"

#include <math.h>

#include "formats/html/page.h"
#include "formats/html/runs.h"
#include "formats/html/timeline.h"
#include "profile/copy.h"
#include "profile/metric.h"
#include "profile/shape.h"
#include "profile/summary.h"
#include "profile/trail.h"
#include "profile/tree.h"

static void write_labels(struct page *page, const struct label *labels, size_t count)
{
    jw_open(page->json, '{');
    for (size_t i = 0; i < count; i++) {
        jw_key_str(page->json, page_printable(page, labels[i].key));
        page_write_text(page, labels[i].value);
    }
    jw_close(page->json, '}');
}

static int64_t signed_id(uint32_t id)
{
    return id == NO_ID ? -1 : (int64_t)id;
}

/* Writes the index that the page has for one of a profile's functions. */
static void write_function(struct page *page, uint32_t function)
{
    jw_int(page->json, function == NO_ID ? -1 : (int64_t)page->ids[function]);
}

/* Writes a node as its difference from the one before. Neighbouring nodes have similar indexes, so
 * this takes fewer digits. */
static void write_step(struct page *page, uint32_t node, int64_t *previous)
{
    jw_int(page->json, signed_id(node) - *previous);
    *previous = signed_id(node);
}

/* A column for each of the page's metrics, from a profile's samples or edges. */
static void write_values(struct page *page, const struct profile *profile, size_t row_count)
{
    open_member(page, "values", '[');
    for (size_t i = 0; i < page->content->metric_count; i++) {
        int metric = profile_find_metric(profile, page->content->metrics[i].name);
        jw_open(page->json, '[');
        for (size_t row = 0; row < row_count; row++)
            jw_int(page->json, profile_values(profile, row)[metric]);
        jw_close(page->json, ']');
    }
    jw_close(page->json, ']');
}

static void write_nodes(struct page *page, const struct profile *tree)
{
    int64_t previous = 0;
    jw_bool(jw_key(page->json, "estimated"), tree->estimated);
    open_member(page, "parentSteps", '[');
    vector_each (node, &tree->nodes)
        write_step(page, node->parent, &previous);
    jw_close(page->json, ']');
}

static bool has_states(const struct profile *tree)
{
    vector_each (sample, &tree->samples)
        if (sample->state != RUN_STATE_UNKNOWN)
            return true;
    return false;
}

static void write_samples(struct page *page, const struct profile *tree)
{
    int64_t previous = 0;
    open_member(page, "sampleNodeSteps", '[');
    vector_each (sample, &tree->samples)
        write_step(page, sample->node, &previous);
    jw_close(page->json, ']');

    open_member(page, "sampleLabelSets", '[');
    if (tree->label_sets.count > 1)
        vector_each (sample, &tree->samples)
            jw_int(page->json, sample->label_set);
    jw_close(page->json, ']');

    open_member(page, "sampleStates", '[');
    if (has_states(tree))
        vector_each (sample, &tree->samples)
            jw_int(page->json, sample->state);
    jw_close(page->json, ']');

    open_member(page, "labelSets", '[');
    vector_each (set, &tree->label_sets)
        write_labels(page, set->labels, set->count);
    jw_close(page->json, ']');

    write_values(page, tree, tree->samples.count);
}

/* In this tree, chains that differ only in their lines are one. */
static struct error *write_tree(struct page *page, const struct profile *profile)
{
    struct profile tree;
    struct error *error = profile->shape == PROFILE_TREE
                              ? profile_reduce(profile, GRAIN_FUNCTIONS, &tree)
                              : profile_to_tree(profile, &tree);
    if (!error) {
        open_member(page, "tree", '{');
        open_member(page, "functions", '[');
        vector_each (node, &tree.nodes)
            write_function(page, node->function);
        jw_close(page->json, ']');
        write_nodes(page, &tree);
        write_samples(page, &tree);
        jw_close(page->json, '}');
    }
    profile_deinit(&tree);
    return error;
}

static bool has_lines(const struct profile *profile)
{
    vector_each (location, &profile->locations)
        if (location->line)
            return true;
    return false;
}

static struct error *write_line_tree(struct page *page, const struct profile *profile)
{
    struct profile tree;
    struct error *error = profile_reduce(profile, GRAIN_LINES, &tree);
    if (!error) {
        struct line_table table;
        line_table_init(&table, &tree);
        uint32_t first = page_add_lines(page, &table);
        open_member(page, "lineTree", '{');
        open_member(page, "functions", '[');
        for (size_t node = 0; node < tree.nodes.count; node++)
            jw_int(page->json, first + table.node_lines[node]);
        jw_close(page->json, ']');
        write_nodes(page, &tree);
        write_samples(page, &tree);
        jw_close(page->json, '}');
        line_table_deinit(&table);
    }
    profile_deinit(&tree);
    return error;
}

static void write_sums(struct page *page, const char *key, const struct summary *summary,
                       const int64_t *(*sums_of)(const struct summary *, uint32_t))
{
    open_member(page, key, '[');
    for (size_t i = 0; i < page->content->metric_count; i++) {
        int metric = profile_find_metric(summary->profile, page->content->metrics[i].name);
        jw_open(page->json, '[');
        vector_each (function, &summary->functions)
            jw_int(page->json, sums_of(summary, *function)[metric]);
        jw_close(page->json, ']');
    }
    jw_close(page->json, ']');
}

static void write_graph(struct page *page, const struct summary *summary)
{
    const struct profile *graph = summary->profile;
    open_member(page, "graph", '{');

    open_member(page, "functions", '[');
    vector_each (function, &summary->functions)
        write_function(page, *function);
    jw_close(page->json, ']');
    write_sums(page, "self", summary, summary_self);
    write_sums(page, "inclusive", summary, summary_inclusive);

    open_member(page, "callers", '[');
    vector_each (edge, &graph->edges)
        write_function(page, edge->caller);
    jw_close(page->json, ']');
    open_member(page, "callees", '[');
    vector_each (edge, &graph->edges)
        write_function(page, edge->callee);
    jw_close(page->json, ']');
    write_values(page, graph, graph->edges.count);

    jw_close(page->json, '}');
}

static struct error *write_profile(struct page *page, const struct profile *profile)
{
    struct json_writer *json = page->json;
    jw_open(json, '{');
    jw_int(jw_key(json, "runs"), (int64_t)profile->runs);
    jw_bool(jw_key(json, "estimated"), profile->estimated);
    jw_int(jw_key(json, "startMs"), profile->start_ns / 1000000);
    jw_int(jw_key(json, "durationNs"), profile->duration_ns);
    jw_int(jw_key(json, "periodNs"), profile->period_ns);
    jw_key(json, "facts");
    write_labels(page, profile->facts.items, profile->facts.count);

    free(page->ids);
    page->ids = profile_adopt_functions(&page->names, profile, MATCH_TO_COMPARE);
    struct error *error = profile_check_range(profile);
    if (!error)
        error = write_tree(page, profile);
    if (!error && has_lines(profile))
        error = write_line_tree(page, profile);
    if (!error && profile->shape == PROFILE_GRAPH) {
        struct summary summary;
        error = summary_init(&summary, profile);
        if (!error)
            write_graph(page, &summary);
        summary_deinit(&summary);
    }
    jw_close(json, '}');
    return error;
}

static struct error *write_run_profile(void *page, const struct profile *profile)
{
    return write_profile(page, profile);
}

/* Rounds the mean, which has more digits than the page ever shows. */
static void write_mean(struct page *page, double mean)
{
    jw_double(page->json, round(mean * 1000) / 1000);
}

static void write_change(struct page *page, const struct change *change)
{
    jw_open(page->json, '[');
    jw_int(page->json, change->verdict);
    write_mean(page, change->before);
    write_mean(page, change->after);
    if (isfinite(change->low) && isfinite(change->high)) {
        write_mean(page, change->low);
        write_mean(page, change->high);
        if (change->is_trimmed)
            jw_int(page->json, 1);
    }
    jw_close(page->json, ']');
}

/* The diff's index for one of the page's metrics. */
static size_t diff_metric(const struct page_content *content, size_t index)
{
    size_t metric = 0;
    while (!str_equal(content->diff->metrics[metric].name, content->metrics[index].name))
        metric++;
    return metric;
}

static void write_function_changes(struct page *page, bool inclusive)
{
    const struct diff *diff = page->content->diff;
    open_member(page, inclusive ? "inclusive" : "self", '[');
    for (size_t i = 0; i < diff->metric_count; i++) {
        size_t metric = diff_metric(page->content, i);
        jw_open(page->json, '[');
        if (!inclusive || (int)metric != diff->calls_metric)
            vector_each (function, &diff->functions)
                write_change(page, &(inclusive ? function->inclusive : function->self)[metric]);
        jw_close(page->json, ']');
    }
    jw_close(page->json, ']');
}

static void write_changes(struct page *page, const struct change *changes)
{
    for (size_t i = 0; i < page->content->diff->metric_count; i++)
        write_change(page, &changes[diff_metric(page->content, i)]);
}

static void write_edge_changes(struct page *page, const struct diff *diff)
{
    open_member(page, "edges", '[');
    vector_each (call, &diff->edges) {
        jw_open(page->json, '[');
        jw_int(page->json, signed_id(call->edge.caller));
        jw_int(page->json, call->edge.callee);
        write_changes(page, call->changes);
        jw_close(page->json, ']');
    }
    jw_close(page->json, ']');
}

static void write_trail(struct page *page, const struct diff *diff, size_t metric)
{
    struct json_writer *json = page->json;
    trail steps = trail_find(diff, metric);
    jw_open(json, '[');
    vector_each (step, &steps) {
        jw_open(json, '{');
        jw_int(jw_key(json, "edge"), step->call - diff->edges.items);
        jw_int(jw_key(json, "level"), step->level);
        jw_string(jw_key(json, "certainty"), str_of(trail_certainty(&step->call->changes[metric])));
        jw_bool(jw_key(json, "isBranch"), step->is_branch);
        jw_bool(jw_key(json, "isRelay"), step->is_relay);
        jw_bool(jw_key(json, "isEnd"), step->is_end);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    vector_deinit(&steps);
}

static void write_paths(struct page *page, const struct diff *diff)
{
    open_member(page, "paths", '[');
    vector_each (path, &diff->paths) {
        jw_open(page->json, '[');
        page_write_text(page, path->path);
        jw_int(page->json, (int64_t)path->runs[BEFORE]);
        jw_int(page->json, (int64_t)path->runs[AFTER]);
        write_changes(page, path->totals);
        jw_close(page->json, ']');
    }
    jw_close(page->json, ']');
}

static void write_diff(struct page *page, const struct diff *diff)
{
    open_member(page, "diff", '{');
    jw_bool(jw_key(page->json, "hasIntervals"), diff->has_intervals);
    jw_bool(jw_key(page->json, "inShares"), diff->in_shares);

    open_member(page, "totals", '[');
    write_changes(page, diff->totals);
    jw_close(page->json, ']');
    open_member(page, "trails", '[');
    for (size_t i = 0; i < diff->metric_count; i++)
        write_trail(page, diff, diff_metric(page->content, i));
    jw_close(page->json, ']');
    write_paths(page, diff);
    write_edge_changes(page, diff);

    open_member(page, "functions", '[');
    vector_each (function, &diff->functions)
        jw_int(page->json, function->function);
    jw_close(page->json, ']');
    write_function_changes(page, false);
    write_function_changes(page, true);
    jw_close(page->json, '}');
}

static void write_heading(struct page *page)
{
    const struct page_content *content = page->content;
    jw_string(jw_key(page->json, "version"), STR(XHSTACK_VERSION));
    jw_string(jw_key(page->json, "title"), page_printable(page, content->title));

    open_member(page, "notes", '[');
    for (size_t i = 0; i < content->note_count; i++)
        page_write_text(page, content->notes[i]);
    jw_close(page->json, ']');

    open_member(page, "metrics", '[');
    for (size_t i = 0; i < content->metric_count; i++) {
        jw_open(page->json, '{');
        jw_string(jw_key(page->json, "name"), page_printable(page, content->metrics[i].name));
        jw_string(jw_key(page->json, "unit"), str_of(unit_name(content->metrics[i].unit)));
        jw_close(page->json, '}');
    }
    jw_close(page->json, ']');
}

struct error *html_write_data(const struct page_content *content, FILE *stream)
{
    struct json_writer json = {.stream = stream};
    struct page page = {.content = content, .json = &json};
    profile_init(&page.names, PROFILE_TREE);
    if (content->diff)
        profile_copy_functions(&page.names, &content->diff->code);
    jw_open(&json, '{');
    write_heading(&page);
    page_write_filters(&page);

    struct error *error = NULL;
    open_member(&page, "profiles", '[');
    for (size_t i = 0; !error && i < (content->diff ? 2 : 1); i++)
        error = write_profile(&page, &content->profiles[i]);
    jw_close(&json, ']');

    if (!error && !content->diff)
        error = page_write_timeline(&page, content->profiles);
    if (!error && content->with_source)
        page_write_sources(&page, content->profiles);
    if (!error && content->runs)
        error = html_write_runs(content->runs, &json, write_run_profile, &page);
    if (content->diff)
        write_diff(&page, content->diff);
    page_write_functions(&page);
    page_write_lines(&page);
    page_write_owners(&page);
    jw_close(&json, '}');
    profile_deinit(&page.names);
    free(page.ids);
    vector_deinit(&page.lines);
    buffer_deinit(&page.text);
    arena_deinit(&page.arena);
    return error;
}
