/* The unique call chains. */
#include <inttypes.h>

#include "base/text.h"
#include "profile/tree.h"
#include "report/parts.h"

enum { SHORTEST_FOLDED_RUN = 4, SHARE_WIDTH = sizeof "100.0%" - 1 };

struct chain {
    uint32_t leaf;
    int64_t value;
};

typedef VECTOR(struct chain) chain_list;

static int compare_chains(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->leaf, b->leaf);
}

static chain_list list_chains(const struct report *report)
{
    const struct profile *tree = report->profile;
    chain_list chains = {0};
    int64_t *values = tree_self_values(tree);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        int64_t value = values[node * tree->metric_count + report->metric];
        if (value)
            vector_push(&chains, (struct chain){node, value});
    }
    free(values);
    vector_sort(&chains, compare_chains);
    return chains;
}

/* Counts have no separators here, so that they look as they do in a folded file. */
static struct figure chain_figure(const struct report *report, int64_t value)
{
    struct figure figure = report_figure(report, report->metric, value);
    if (report->profile->metrics[report->metric].unit == UNIT_COUNT && !report->options->average)
        snprintf(figure.text, sizeof figure.text, "%" PRId64, value);
    return figure;
}

/* Leaf first, as a debugger shows a stack. The line has been written up to `indent`. */
static void print_frames(const struct profile *tree, const struct view *view, uint32_t leaf,
                         size_t indent)
{
    const struct node *nodes = tree->nodes.items;
    for (uint32_t at = leaf, next; at != NO_ID; at = next) {
        int64_t run = 0;
        for (next = at; next != NO_ID && nodes[next].function == nodes[at].function; run++)
            next = nodes[next].parent;
        if (at != leaf)
            fprintf(view->stream, "%*s", (int)indent, "");
        view_wrap(view, at == leaf ? TINT_STRONG : TINT_NONE,
                  profile_name(tree, nodes[at].function), indent, indent + 4);
        if (run < SHORTEST_FOLDED_RUN) {
            next = nodes[at].parent;
            continue;
        }
        char *more = xasprintf("(and %s more frames of it)", grouped(run - 1).text);
        fprintf(view->stream, "%*s", (int)indent + 2, "");
        view_wrap(view, TINT_FAINT, str_of(more), indent + 2, indent + 4);
        free(more);
    }
}

void chains_print(const struct report *report, const struct view *view)
{
    chain_list chains = list_chains(report);
    size_t shown = report_limit(report, chains.count, SIZE_MAX), width = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t length = strlen(chain_figure(report, chains.items[i].value).text);
        width = length > width ? length : width;
    }
    double total = (double)report->summary.totals[report->metric];
    for (size_t i = 0; i < shown; i++) {
        struct chain chain = chains.items[i];
        char *figures = xasprintf("%*s  %*s  ", (int)width, chain_figure(report, chain.value).text,
                                  SHARE_WIDTH, figure_share((double)chain.value, total).text);
        fputs(i ? "\n" : "", view->stream);
        view_print(view, TINT_STRONG, str_of(figures));
        print_frames(report->profile, view, chain.leaf, strlen(figures));
        free(figures);
    }
    if (shown && !report->options->no_heading)
        fputc('\n', view->stream);
    if (shown < chains.count)
        report_print_rest(view, shown, chains.count, "unique chains");
    else if (!report->options->no_heading)
        view_paragraph(view, TINT_FAINT, "%s unique chain%s, innermost function first.",
                       grouped((int64_t)shown).text, plural(shown));
    vector_deinit(&chains);
}

void chains_write(const struct report *report, struct json_writer *json)
{
    chain_list chains = list_chains(report);
    function_chain frames = {0};
    report_write_value(report, jw_key(json, "total"), report->summary.totals[report->metric]);
    jw_open(jw_key(json, "chains"), '[');
    for (size_t i = 0; i < report_limit(report, chains.count, SIZE_MAX); i++) {
        jw_open(json, '{');
        report_write_value(report, jw_key(json, "count"), chains.items[i].value);
        jw_open(jw_key(json, "frames"), '[');
        profile_chain(report->profile, chains.items[i].leaf, &frames);
        vector_each (function, &frames)
            jw_string(json, profile_name(report->profile, *function));
        jw_close(json, ']');
        jw_close(json, '}');
    }
    jw_close(json, ']');
    vector_deinit(&frames);
    vector_deinit(&chains);
}
