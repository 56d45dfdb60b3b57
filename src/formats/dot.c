/* A call graph for Graphviz, cut down to what Graphviz can lay out and a person can read. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/io/interface.h"
#include "profile/copy.h"
#include "profile/metric.h"
#include "profile/summary.h"

enum {
    MAX_NODES = 100,
    MAX_EXTRA_EDGES = 200, /* besides the edge from each node's heaviest caller */
    NAME_COLUMNS = 48,
    MAX_NAME_SIZE = 4 * NAME_COLUMNS,
    MAX_TOOLTIP_SIZE = 2000, /* Graphviz refuses very long strings */
};

struct dot {
    FILE *stream;
    const struct profile *profile;
    struct summary summary;
    size_t metric;
    enum { HIDDEN, SHOWN, SHOWN_AND_CALLED } * states; /* by function */
};

/* A function or a caller/callee pair, to be sorted by its value. */
struct ranked {
    uint32_t index;
    int64_t weight;
};

typedef VECTOR(struct ranked) ranking;

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

/* Writes text inside a quoted string. Graphviz expands both backslashes and HTML entities there, so
 * both are escaped. Unless `columns` is 0, the text is broken into lines. */
static void write_text(FILE *stream, struct str text, size_t max_size, size_t columns)
{
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    for (size_t i = 0, column = 0; i < printable.size; i++) {
        char byte = printable.data[i];
        bool starts_character = (byte & 0xc0) != 0x80;
        if (starts_character && i >= max_size) {
            fputs("…", stream);
            break;
        }
        if (starts_character && columns && column++ == columns) {
            fputs("\\n", stream);
            column = 1;
        }
        if (byte == '"' || byte == '\\')
            putc('\\', stream);
        putc(byte, stream);
        if (byte == '&')
            fputs("amp;", stream);
    }
    buffer_deinit(&printable);
}

/* Between 0 and 1, for sizes and colours. */
static double prominence(const struct dot *dot, int64_t value)
{
    double total = (double)dot->summary.totals[dot->metric];
    return total == 0 ? 0 : fmin(1, fabs((double)value / total));
}

static void write_value(const struct dot *dot, int64_t value)
{
    static const char *const symbols[] = {[UNIT_COUNT] = "",
                                          [UNIT_MICROSECONDS] = " µs",
                                          [UNIT_NANOSECONDS] = " ns",
                                          [UNIT_BYTES] = " B"};
    fprintf(dot->stream, "%s%s", grouped(value).text,
            symbols[dot->profile->metrics[dot->metric].unit]);
}

static void write_share(const struct dot *dot, const char *what, int64_t value)
{
    int64_t total = dot->summary.totals[dot->metric];
    fprintf(dot->stream, "\\n%s ", what);
    write_value(dot, value);
    if (total && !metric_is_net_memory(&dot->profile->metrics[dot->metric]))
        fprintf(dot->stream, " (%.1f%%)", 100 * (double)value / (double)total);
}

static void write_calls(const struct dot *dot, const int64_t *values)
{
    if (dot->summary.calls_metric < 0)
        return;
    int64_t calls = values[dot->summary.calls_metric];
    fprintf(dot->stream, "\\n%s call%s", grouped(calls).text, plural((uint64_t)calls));
}

static void write_heading(const struct dot *dot, struct str title)
{
    FILE *stream = dot->stream;
    fputs("digraph profile {\n"
          "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", color=gray40];\n"
          "  edge [fontname=\"sans-serif\", fontsize=10, color=gray40];\n"
          "  fontname=\"sans-serif\";\n  labelloc=t;\n  label=\"",
          stream);
    write_text(stream, title, MAX_NAME_SIZE, 0);
    fputs(title.size ? "\\n" : "", stream);
    write_text(stream, dot->profile->metrics[dot->metric].name, MAX_NAME_SIZE, 0);
    fputs(": ", stream);
    write_value(dot, dot->summary.totals[dot->metric]);
    fputs(dot->profile->estimated ? " in all, from estimated stacks" : " in all", stream);
    if (dot->summary.functions.count > MAX_NODES)
        fprintf(stream, "\\nthe heaviest %d of %s functions", MAX_NODES,
                grouped((int64_t)dot->summary.functions.count).text);
    fputs("\";\n", stream);
}

static void write_node(const struct dot *dot, uint32_t function)
{
    const int64_t *inclusive = summary_inclusive(&dot->summary, function);
    int64_t self = summary_self(&dot->summary, function)[dot->metric];
    fprintf(dot->stream, "  f%" PRIu32 " [label=\"", function);
    write_text(dot->stream, profile_name(dot->profile, function), MAX_NAME_SIZE, NAME_COLUMNS);
    write_share(dot, "inclusive", inclusive[dot->metric]);
    write_share(dot, "self", self);
    write_calls(dot, inclusive);
    fputs("\", tooltip=\"", dot->stream);
    write_text(dot->stream, profile_name(dot->profile, function), MAX_TOOLTIP_SIZE, 0);
    double heat = sqrt(prominence(dot, self));
    fprintf(dot->stream, "\", fontsize=%.0f, fillcolor=\"0.07 %.2f 1\"];\n", 11 + 13 * heat,
            0.04 + 0.8 * heat);
}

static void write_nodes(const struct dot *dot)
{
    ranking nodes = {0};
    vector_each (function, &dot->summary.functions)
        vector_push(&nodes, (struct ranked){
                                *function,
                                llabs(summary_inclusive(&dot->summary, *function)[dot->metric])});
    vector_sort(&nodes, heaviest_first);
    for (size_t i = 0; i < nodes.count && i < MAX_NODES; i++) {
        dot->states[nodes.items[i].index] = SHOWN;
        write_node(dot, nodes.items[i].index);
    }
    vector_deinit(&nodes);
}

static void write_edge(const struct dot *dot, uint32_t pair)
{
    struct edge edge = dot->summary.pairs.items[pair];
    const int64_t *values = summary_pair_values(&dot->summary, pair);
    fprintf(dot->stream, "  f%" PRIu32 " -> f%" PRIu32 " [label=\" ", edge.caller, edge.callee);
    write_value(dot, values[dot->metric]);
    write_calls(dot, values);
    fprintf(dot->stream, "\", penwidth=%.1f];\n", 1 + 5 * prominence(dot, values[dot->metric]));
}

static void write_edges(const struct dot *dot)
{
    ranking edges = {0};
    for (uint32_t i = 0; i < dot->summary.pairs.count; i++) {
        struct edge edge = dot->summary.pairs.items[i];
        if (edge.caller != NO_ID && dot->states[edge.caller] && dot->states[edge.callee])
            vector_push(&edges, (struct ranked){
                                    i, llabs(summary_pair_values(&dot->summary, i)[dot->metric])});
    }
    vector_sort(&edges, heaviest_first);
    size_t extra = 0;
    vector_each (edge, &edges) {
        uint32_t callee = dot->summary.pairs.items[edge->index].callee;
        if (dot->states[callee] == SHOWN || extra++ < MAX_EXTRA_EDGES)
            write_edge(dot, edge->index);
        dot->states[callee] = SHOWN_AND_CALLED;
    }
    if (extra > MAX_EXTRA_EDGES)
        fprintf(
            dot->stream,
            "  omitted [shape=plaintext, style=\"\", label=\"%zu lighter call%s not drawn\"];\n",
            extra - MAX_EXTRA_EDGES, plural(extra - MAX_EXTRA_EDGES));
    vector_deinit(&edges);
}

static struct error *write_graph(const struct profile *profile, const struct write_options *options,
                                 FILE *stream)
{
    struct dot dot = {.stream = stream, .profile = profile};
    struct error *error = summary_init(&dot.summary, profile);
    if (!error)
        error = profile_pick_metric(profile, options->metric, &dot.metric);
    if (!error) {
        dot.states = xcalloc(profile->functions.count, sizeof *dot.states);
        write_heading(&dot, options->title);
        write_nodes(&dot);
        write_edges(&dot);
        fputs("}\n", stream);
    }
    free(dot.states);
    summary_deinit(&dot.summary);
    return error;
}

static struct error *write_dot(const struct profile *profile, const struct write_options *options,
                               FILE *stream)
{
    struct profile titled;
    struct error *error = profile_reduce(profile, GRAIN_TITLES, &titled);
    if (!error)
        error = write_graph(&titled, options, stream);
    profile_deinit(&titled);
    return error;
}

const struct format dot_format = {
    .name = "dot",
    .suffixes = (const char *const[]){".dot", ".gv", NULL},
    .write = write_dot,
};
