/* The unique call chains. */
#include <inttypes.h>

#include "base/text.h"
#include "profile/tree.h"
#include "report/parts.h"

enum { SHORTEST_FOLDED_RUN = 4, SHARE_WIDTH = sizeof "100.0%" - 1 };
enum { ONE_LINE_WIDTH = 7 }; /* of the count, as pt-pmp has it */

/* A node of a tree in which frames that are shown alike are merged. */
struct link {
    uint32_t parent;
    uint32_t frame; /* the same for all frames that are shown alike */
    uint32_t node;  /* one of the profile's that it stands for */
    int64_t value;
};

struct chain {
    uint32_t leaf; /* a link */
    int64_t value;
};

struct chains {
    const struct report *report;
    VECTOR(struct link) links;
    struct id_map link_ids;
    VECTOR(struct chain) list; /* the heaviest first */
};

static int compare_chains(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->leaf, b->leaf);
}

static struct str link_name(const struct chains *chains, uint32_t link)
{
    const struct profile *tree = chains->report->profile;
    return profile_name(tree, tree->nodes.items[chains->links.items[link].node].function);
}

static const struct line *link_line(const struct chains *chains, uint32_t link)
{
    const struct line_table *table = &chains->report->lines;
    return &table->lines.items[table->node_lines[chains->links.items[link].node]];
}

static uint32_t add_link(struct chains *chains, uint32_t parent, uint32_t node)
{
    const struct report *report = chains->report;
    const struct profile *tree = report->profile;
    uint32_t frame =
        report->options->call_lines
            ? report->lines.node_lines[node]
            : profile_find_function(tree, profile_name(tree, tree->nodes.items[node].function));
    uint32_t fresh = (uint32_t)chains->links.count;
    uint32_t link = id_map_intern(&chains->link_ids, id_pair(parent, frame), fresh);
    if (link == fresh)
        vector_push(&chains->links, (struct link){parent, frame, node, 0});
    return link;
}

static uint32_t add_innermost_links(struct chains *chains, uint32_t leaf)
{
    VECTOR(uint32_t) nodes = {0};
    for (uint32_t at = leaf; at != NO_ID && nodes.count < chains->report->options->depth;
         at = chains->report->profile->nodes.items[at].parent)
        vector_push(&nodes, at);
    uint32_t link = NO_ID;
    while (nodes.count)
        link = add_link(chains, link, nodes.items[--nodes.count]);
    vector_deinit(&nodes);
    return link;
}

static void chains_init(struct chains *chains, const struct report *report)
{
    const struct profile *tree = report->profile;
    *chains = (struct chains){.report = report};
    int64_t *values = tree_self_values(tree);
    uint32_t *links = xcalloc(tree->nodes.count, sizeof *links);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        int64_t value = values[node * tree->metric_count + report->metric];
        if (report->options->depth == 0)
            links[node] = add_link(chains, parent == NO_ID ? NO_ID : links[parent], node);
        else if (value)
            links[node] = add_innermost_links(chains, node);
        if (value)
            chains->links.items[links[node]].value += value;
    }
    for (uint32_t link = 0; link < chains->links.count; link++)
        if (chains->links.items[link].value)
            vector_push(&chains->list, (struct chain){link, chains->links.items[link].value});
    vector_sort(&chains->list, compare_chains);
    free(links);
    free(values);
}

static void chains_deinit(struct chains *chains)
{
    vector_deinit(&chains->links);
    id_map_deinit(&chains->link_ids);
    vector_deinit(&chains->list);
}

size_t report_count_chains(const struct profile *tree, const struct report_options *options)
{
    struct report report = {.options = &(struct report_options){.depth = options->depth},
                            .profile = tree};
    struct chains chains;
    chains_init(&chains, &report);
    size_t count = chains.list.count;
    chains_deinit(&chains);
    return count;
}

/* Counts have no separators here, so that they look as they do in a folded file. */
static struct figure chain_figure(const struct report *report, int64_t value)
{
    struct figure figure = report_figure(report, report->metric, value);
    if (report->profile->metrics[report->metric].unit == UNIT_COUNT && !report->options->average)
        snprintf(figure.text, sizeof figure.text, "%" PRId64, value);
    return figure;
}

static struct str frame_text(const struct chains *chains, uint32_t link, struct arena *arena)
{
    struct str name = link_name(chains, link);
    if (!chains->report->options->call_lines)
        return name;
    struct str place = report_line_place(arena, link_line(chains, link));
    return chains->report->options->one_line
               ? arena_printf(arena, "%.*s(%.*s)", STR_ARG(name), STR_ARG(str_basename(place)))
               : arena_printf(arena, "%.*s  %.*s", STR_ARG(name), STR_ARG(place));
}

/* Leaf first, as a debugger shows a stack. The line has been written up to `indent`. */
static void print_frames(const struct chains *chains, const struct view *view, uint32_t leaf,
                         size_t indent, struct arena *arena)
{
    const struct link *links = chains->links.items;
    for (uint32_t at = leaf, next; at != NO_ID; at = next) {
        int64_t run = 0;
        for (next = at; next != NO_ID && links[next].frame == links[at].frame; run++)
            next = links[next].parent;
        if (at != leaf)
            fprintf(view->stream, "%*s", (int)indent, "");
        view_wrap(view, at == leaf ? TINT_STRONG : TINT_NONE, frame_text(chains, at, arena), indent,
                  indent + 4);
        if (run < SHORTEST_FOLDED_RUN) {
            next = links[at].parent;
            continue;
        }
        fprintf(view->stream, "%*s", (int)indent + 2, "");
        view_wrap(view, TINT_FAINT,
                  arena_printf(arena, "(and %s more frames of it)", grouped(run - 1).text),
                  indent + 2, indent + 4);
    }
}

/* It is never wrapped, as it is meant for grep, sort and the like. */
static void print_on_one_line(const struct chains *chains, const struct view *view, uint32_t leaf,
                              struct arena *arena)
{
    for (uint32_t at = leaf; at != NO_ID; at = chains->links.items[at].parent) {
        fputc(at == leaf ? ' ' : ',', view->stream);
        view_print(view, at == leaf ? TINT_STRONG : TINT_NONE, frame_text(chains, at, arena));
    }
    fputc('\n', view->stream);
}

static void print_chain(const struct chains *chains, const struct view *view, size_t index,
                        int width)
{
    const struct report *report = chains->report;
    struct chain chain = chains->list.items[index];
    struct figure value = chain_figure(report, chain.value);
    struct arena arena = {0};
    if (report->options->one_line) {
        fprintf(view->stream, "%*s", width > ONE_LINE_WIDTH ? width : ONE_LINE_WIDTH, value.text);
        print_on_one_line(chains, view, chain.leaf, &arena);
    } else {
        double total = (double)report->summary.totals[report->metric];
        struct str figures =
            (int)report->metric == report->without_shares
                ? arena_printf(&arena, "%*s  ", width, value.text)
                : arena_printf(&arena, "%*s  %*s  ", width, value.text, SHARE_WIDTH,
                               figure_share((double)chain.value, total).text);
        fputs(index ? "\n" : "", view->stream);
        view_print(view, TINT_STRONG, figures);
        print_frames(chains, view, chain.leaf, figures.size, &arena);
    }
    arena_deinit(&arena);
}

void chains_print(const struct report *report, const struct view *view)
{
    struct chains chains;
    chains_init(&chains, report);
    size_t shown = report_limit(report, chains.list.count, SIZE_MAX), width = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t length = strlen(chain_figure(report, chains.list.items[i].value).text);
        width = length > width ? length : width;
    }
    for (size_t i = 0; i < shown; i++)
        print_chain(&chains, view, i, (int)width);
    if (shown && !report->options->no_heading)
        fputc('\n', view->stream);
    if (shown < chains.list.count)
        report_print_rest(view, shown, chains.list.count, "unique chains");
    else if (!report->options->no_heading)
        view_paragraph(view, TINT_FAINT, "%s unique chain%s, innermost %s first.",
                       grouped((int64_t)shown).text, plural(shown),
                       grouping_name(report->options->grouping));
    chains_deinit(&chains);
}

static void write_frames(const struct chains *chains, struct json_writer *json, uint32_t leaf)
{
    VECTOR(uint32_t) links = {0};
    for (uint32_t at = leaf; at != NO_ID; at = chains->links.items[at].parent)
        vector_push(&links, at);
    jw_open(jw_key(json, "frames"), '[');
    for (size_t i = links.count; i-- > 0;)
        jw_string(json, link_name(chains, links.items[i]));
    jw_close(json, ']');
    if (chains->report->options->call_lines) {
        jw_open(jw_key(json, "lines"), '[');
        for (size_t i = links.count; i-- > 0;) {
            jw_open(json, '{');
            report_write_line(json, link_line(chains, links.items[i]), "file", "line");
            jw_close(json, '}');
        }
        jw_close(json, ']');
    }
    vector_deinit(&links);
}

void chains_write(const struct report *report, struct json_writer *json)
{
    struct chains chains;
    chains_init(&chains, report);
    report_write_value(report, jw_key(json, "total"), report->summary.totals[report->metric]);
    jw_open(jw_key(json, "chains"), '[');
    for (size_t i = 0; i < report_limit(report, chains.list.count, SIZE_MAX); i++) {
        jw_open(json, '{');
        report_write_value(report, jw_key(json, "count"), chains.list.items[i].value);
        write_frames(&chains, json, chains.list.items[i].leaf);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    chains_deinit(&chains);
}
