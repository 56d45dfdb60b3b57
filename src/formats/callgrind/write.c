/* Callgrind's format, for KCachegrind and callgrind_annotate. It has no negative costs. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "formats/io/interface.h"
#include "formats/io/parse.h"
#include "profile/metric.h"
#include "profile/namesakes.h"
#include "profile/shape.h"
#include "profile/summary.h"
#include "profile/tree.h"

/* What a function spent on one line: itself, or in its calls to one callee. */
struct cost {
    uint32_t function, file, line;
    uint32_t callee; /* NO_ID for its own */
    int64_t values[PROFILE_MAX_METRICS];
};

struct callgrind {
    FILE *stream;
    struct profile graph;
    struct summary summary;
    /* Rounding leaves some of a graph's self times below zero, which this format cannot hold. A
     * tree made from the graph has the same total and no such times, so the self values come from
     * it. */
    struct profile tree;
    struct summary of_tree;
    const struct summary *self_values;

    size_t events[PROFILE_MAX_METRICS], event_count; /* indexes of metrics */
    int calls_metric;
    struct string_table files, cost_keys;
    VECTOR(struct cost) costs;

    /* Readers know a function by its file and name, so namesakes go by their titles. */
    const struct str *titles;
    /* Whether each name was written, so that its number is enough. */
    bool *function_is_named, *file_is_named;
};

static bool has_negative_self(const struct summary *summary, size_t metric)
{
    vector_each (function, &summary->functions)
        if (summary_self(summary, *function)[metric] < 0)
            return true;
    return false;
}

static struct error *find_self_values(struct callgrind *out)
{
    out->self_values = &out->summary;
    for (size_t i = 0; i < out->graph.metric_count; i++) {
        if (out->graph.metrics[i].unit == UNIT_BYTES || !has_negative_self(&out->summary, i))
            continue;
        out->self_values = &out->of_tree;
        struct error *error = profile_to_tree(&out->graph, &out->tree);
        return error ? error : summary_init(&out->of_tree, &out->tree);
    }
    return NULL;
}

static void choose_events(struct callgrind *out, size_t first, struct warnings *warnings)
{
    out->events[out->event_count++] = first;
    for (size_t i = 0; i < out->graph.metric_count; i++) {
        if (has_negative_self(out->self_values, i))
            warnings_add(warnings, "callgrind's format has no negative costs, so %s %s",
                         quoted(out->graph.metrics[i].name).text,
                         i == first ? "shows only what grew" : "is left out");
        else if (i != first && (int)i != out->summary.calls_metric)
            out->events[out->event_count++] = i;
    }
    out->calls_metric = out->summary.calls_metric >= 0
                            ? out->summary.calls_metric
                            : profile_find_metric(&out->graph, METRIC_SAMPLES);
}

static int64_t not_negative(int64_t value)
{
    return value > 0 ? value : 0;
}

static void write_event_name(const struct metric *metric, FILE *stream)
{
    if (metric->name.size == 0 || !isalpha((unsigned char)metric->name.data[0]))
        putc('m', stream);
    for (size_t i = 0; i < metric->name.size; i++)
        putc(isalnum((unsigned char)metric->name.data[i]) ? metric->name.data[i] : '_', stream);
}

static void write_header(const struct callgrind *out, struct str title)
{
    FILE *stream = out->stream;
    fputs("# callgrind format\nversion: 1\ncreator: xhstack " XHSTACK_VERSION "\ncmd: ", stream);
    text_print(stream, title.size ? title : STR("profile"));
    if (out->graph.estimated)
        fputs("\ndesc: Stacks: estimated", stream);
    if (out->summary.calls_metric < 0)
        fputs("\ndesc: Calls: not measured", stream);
    for (size_t i = 0; i < out->event_count; i++) {
        const struct metric *metric = &out->graph.metrics[out->events[i]];
        fputs("\ndesc: Unit of ", stream);
        write_event_name(metric, stream);
        fprintf(stream, ": %s", unit_name(metric->unit));
    }
    fputs("\npositions: line\nevents:", stream);
    for (size_t i = 0; i < out->event_count; i++) {
        putc(' ', stream);
        write_event_name(&out->graph.metrics[out->events[i]], stream);
    }
    fputs("\nsummary:", stream);
    for (size_t i = 0; i < out->event_count; i++) {
        int64_t total = 0;
        vector_each (function, &out->summary.functions)
            total += not_negative(summary_self(out->self_values, *function)[out->events[i]]);
        fprintf(stream, " %" PRId64, total);
    }
    putc('\n', stream);
}

/* The costs. An unknown line is 0. */

static void add_cost(struct callgrind *out, struct edge call, struct str file, uint32_t line,
                     const int64_t *values)
{
    const uint32_t key[] = {call.caller, string_table_intern(&out->files, file), line, call.callee};
    uint32_t id = string_table_intern(&out->cost_keys, (struct str){(const char *)key, sizeof key});
    if (id == out->costs.count)
        vector_push(&out->costs, (struct cost){key[0], key[1], line, call.callee, {0}});
    for (size_t i = 0; i < out->graph.metric_count; i++)
        out->costs.items[id].values[i] += values[i];
}

static struct str file_of(const struct callgrind *out, uint32_t function)
{
    return out->graph.functions.items[function].file;
}

static void add_graph_costs(struct callgrind *out)
{
    vector_each (function, &out->summary.functions)
        add_cost(out, (struct edge){*function, NO_ID}, file_of(out, *function), 0,
                 summary_self(out->self_values, *function));
    for (size_t i = 0; i < out->summary.pairs.count; i++) {
        struct edge pair = out->summary.pairs.items[i];
        if (pair.caller != NO_ID)
            add_cost(out, pair, file_of(out, pair.caller), 0,
                     summary_pair_values(&out->summary, i));
    }
}

static void add_node_cost(struct callgrind *out, const struct profile *tree, uint32_t node,
                          struct edge call, const int64_t *values)
{
    const struct profile_location *location = profile_node_location(tree, node);
    struct str file = profile_line_file(tree, location);
    add_cost(out, call, file, location->line, values);
    /* callgrind_annotate shows a call only on a line that has a cost of its own, if only 0. */
    add_cost(out, (struct edge){call.caller, NO_ID}, file, location->line,
             (int64_t[PROFILE_MAX_METRICS]){0});
}

static void add_tree_costs(struct callgrind *out, const struct profile *tree)
{
    int64_t *inclusive = tree_inclusive_values(tree);
    uint32_t *depths = tree_recursion_depths(tree);
    uint32_t *functions = xcalloc(tree->nodes.count, sizeof *functions);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        functions[i] = profile_recursive_function(&out->graph, node.function, depths[i]);
        if (node.parent != NO_ID)
            add_node_cost(out, tree, node.parent,
                          (struct edge){functions[node.parent], functions[i]},
                          &inclusive[i * tree->metric_count]);
    }
    for (size_t row = 0; row < tree->samples.count; row++) {
        uint32_t node = tree->samples.items[row].node;
        add_node_cost(out, tree, node, (struct edge){functions[node], NO_ID},
                      profile_values(tree, row));
    }
    free(functions);
    free(depths);
    free(inclusive);
}

static bool has_lines(const struct profile *profile)
{
    vector_each (location, &profile->locations)
        if (location->line)
            return true;
    return false;
}

/* A function's own costs come before its calls. */
static int compare_costs(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;
    int order = COMPARE(id_pair(a->function, a->file), id_pair(b->function, b->file));
    return order ? order
                 : COMPARE(id_pair(a->callee + 1, a->line), id_pair(b->callee + 1, b->line));
}

/* Writing them. */

/* A name is spelled out once, and is then known by its number. */
static void write_name(FILE *stream, const char *key, uint32_t number, bool *is_named,
                       struct str name)
{
    fprintf(stream, "%s=(%" PRIu32 ")", key, number + 1);
    if (!is_named[number]) {
        putc(' ', stream);
        text_print(stream, str_trim(name).size ? name : STR("???"));
    }
    is_named[number] = true;
    putc('\n', stream);
}

static void write_file(struct callgrind *out, const char *key, uint32_t file)
{
    write_name(out->stream, key, file, out->file_is_named, out->files.strings.items[file]);
}

/* Returns the function's file. */
static uint32_t write_function(struct callgrind *out, uint32_t id, bool is_callee)
{
    uint32_t file = string_table_find(&out->files, file_of(out, id));
    write_file(out, is_callee ? "cfl" : "fl", file);
    write_name(out->stream, is_callee ? "cfn" : "fn", id, out->function_is_named, out->titles[id]);
    return file;
}

static void write_cost(struct callgrind *out, const struct cost *cost)
{
    if (cost->callee != NO_ID) {
        int64_t calls = out->calls_metric < 0 ? 1 : cost->values[out->calls_metric];
        write_function(out, cost->callee, true);
        /* The count is at least 1: after "calls=0", readers take the cost as the caller's own. */
        fprintf(out->stream, "calls=%" PRId64 " %" PRIu32 "\n", calls > 0 ? calls : 1,
                out->graph.functions.items[cost->callee].line);
    }
    fprintf(out->stream, "%" PRIu32, cost->line);
    for (size_t i = 0; i < out->event_count; i++)
        fprintf(out->stream, " %" PRId64, not_negative(cost->values[out->events[i]]));
    putc('\n', out->stream);
}

static void write_functions(struct callgrind *out, const struct profile *profile)
{
    vector_each (function, &out->graph.functions)
        string_table_intern(&out->files, function->file);
    if (has_lines(profile))
        add_tree_costs(out, profile);
    else
        add_graph_costs(out);
    vector_sort(&out->costs, compare_costs);

    struct arena arena = {0};
    out->titles = profile_titles(&out->graph, &arena);
    out->function_is_named = xcalloc(out->graph.functions.count, sizeof(bool));
    out->file_is_named = xcalloc(out->files.strings.count, sizeof(bool));
    uint32_t function = NO_ID, file = NO_ID;
    vector_each (cost, &out->costs) {
        if (cost->function != function) {
            putc('\n', out->stream);
            file = write_function(out, cost->function, false);
        }
        if (cost->file != file)
            write_file(out, "fi", cost->file);
        function = cost->function;
        file = cost->file;
        write_cost(out, cost);
    }
    free(out->file_is_named);
    free(out->function_is_named);
    arena_deinit(&arena);
}

static struct error *write_callgrind(const struct profile *profile,
                                     const struct write_options *options, FILE *stream)
{
    struct callgrind out = {.stream = stream};
    size_t metric;
    struct error *error = profile_to_graph(profile, &out.graph);
    if (!error)
        error = profile_pick_metric(&out.graph, options->metric, &metric);
    if (!error)
        error = summary_init(&out.summary, &out.graph);
    if (!error)
        error = find_self_values(&out);
    if (!error) {
        choose_events(&out, metric, options->warnings);
        write_header(&out, options->title);
        write_functions(&out, profile);
    }
    vector_deinit(&out.costs);
    string_table_deinit(&out.cost_keys);
    string_table_deinit(&out.files);
    summary_deinit(&out.of_tree);
    profile_deinit(&out.tree);
    summary_deinit(&out.summary);
    profile_deinit(&out.graph);
    return error;
}

const struct format callgrind_format = {
    .name = "callgrind",
    .suffixes = (const char *const[]){".callgrind", NULL},
    .write = write_callgrind,
};
