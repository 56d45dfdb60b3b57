/* Callgrind's format, for KCachegrind and callgrind_annotate. It has no negative costs. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "formats/io/interface.h"
#include "formats/io/parse.h"
#include "profile/metric.h"
#include "profile/shape.h"
#include "profile/summary.h"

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
    struct string_table files;
    bool *is_named; /* by function: whether its name was written, so that its number is enough */
};

struct call {
    struct edge edge;
    size_t pair;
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

static int64_t cost(int64_t value)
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
            total += cost(summary_self(out->self_values, *function)[out->events[i]]);
        fprintf(stream, " %" PRId64, total);
    }
    putc('\n', stream);
}

/* A name is spelled out once, and is then known by its number. */
static void write_name(FILE *stream, const char *key, uint32_t number, bool is_new, struct str name)
{
    fprintf(stream, "%s=(%" PRIu32 ")", key, number + 1);
    if (is_new) {
        putc(' ', stream);
        text_print(stream, str_trim(name).size ? name : STR("???"));
    }
    putc('\n', stream);
}

static void write_function(struct callgrind *out, uint32_t id, bool is_callee)
{
    const struct function *function = &out->graph.functions.items[id];
    size_t known_files = out->files.strings.count;
    uint32_t file = string_table_intern(&out->files, function->file);
    write_name(out->stream, is_callee ? "cfl" : "fl", file, file == known_files, function->file);
    write_name(out->stream, is_callee ? "cfn" : "fn", id, !out->is_named[id], function->name);
    out->is_named[id] = true;
}

static void write_costs(const struct callgrind *out, uint32_t function, const int64_t *values)
{
    fprintf(out->stream, "%" PRIu32, out->graph.functions.items[function].line);
    for (size_t i = 0; i < out->event_count; i++)
        fprintf(out->stream, " %" PRId64, cost(values[out->events[i]]));
    putc('\n', out->stream);
}

static void write_call(struct callgrind *out, struct call call)
{
    const int64_t *values = summary_pair_values(&out->summary, call.pair);
    int64_t calls = out->calls_metric < 0 ? 1 : values[out->calls_metric];
    write_function(out, call.edge.callee, true);
    /* The count is at least 1: after "calls=0", readers take the cost as the caller's own. */
    fprintf(out->stream, "calls=%" PRId64 " %" PRIu32 "\n", calls > 0 ? calls : 1,
            out->graph.functions.items[call.edge.callee].line);
    write_costs(out, call.edge.caller, values);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    return COMPARE(id_pair(a->edge.caller, a->edge.callee),
                   id_pair(b->edge.caller, b->edge.callee));
}

static void write_functions(struct callgrind *out)
{
    VECTOR(struct call) calls = {0};
    for (size_t i = 0; i < out->summary.pairs.count; i++)
        vector_push(&calls, (struct call){out->summary.pairs.items[i], i});
    vector_sort(&calls, compare_calls);

    size_t next = 0;
    vector_each (function, &out->summary.functions) {
        putc('\n', out->stream);
        write_function(out, *function, false);
        write_costs(out, *function, summary_self(out->self_values, *function));
        for (; next < calls.count && calls.items[next].edge.caller == *function; next++)
            write_call(out, calls.items[next]);
    }
    vector_deinit(&calls);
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
        out.is_named = xcalloc(out.graph.functions.count, sizeof *out.is_named);
        choose_events(&out, metric, options->warnings);
        write_header(&out, options->title);
        write_functions(&out);
    }
    free(out.is_named);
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
