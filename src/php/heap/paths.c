#include "php/heap/paths.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "profile/holders.h"

enum {
    LONGEST_KEY = 48,
    SHORTEST_TOKEN = 20,
    DEEPEST_PATH = 40,
    MOST_PATHS = 200000,
    /* An element goes by its own key only if it is large, and stands out from the others. */
    SMALLEST_NAMED_ELEMENT = 16 * 1024,
    MOST_NAMED_ELEMENTS = 64,
    SMALLEST_HOLDER = 1024,
};

/* Many values share a path, since most keys become "[*]", and a list's links are folded. */
struct path {
    uint32_t parent, text, class, depth;
    bool is_folded; /* it also stands for itself repeated */
    bool is_closed; /* nothing is told apart below it */
};

/* The values with one path and one dominator. */
struct holding {
    uint32_t parent, path;
    uint64_t bytes, shared_bytes;
    uint32_t other_path, other_text; /* of a second holder */
    uint32_t node;                   /* in the profile */
    bool is_small;
};

struct tally {
    uint32_t holding, class;
    uint8_t type;
    int64_t values[2];
};

struct namer {
    struct graph *graph;
    const struct value_reader *reader;
    uint32_t any_element, any_property, engine;
    struct buffer text, key;

    /* By vertex. */
    uint32_t *dominators, *path_ids, *holding_ids;
    uint64_t *retained;

    VECTOR(struct path) paths;
    VECTOR(struct holding) holdings;
    VECTOR(struct tally) tallies;
    struct id_map known_paths, known_holdings, known_tallies;
};

/* Programs also key their arrays by sessions' ids, tokens, addresses, URLs and queries. */
static bool looks_like_data(struct str key)
{
    size_t run = 0;
    bool has_digit = false;
    for (size_t i = 0; i < key.size; i++) {
        unsigned char byte = (unsigned char)key.data[i];
        run = isalnum(byte) || byte == ',' || byte == '-' ? run + 1 : 0;
        has_digit = run && (has_digit || isdigit(byte));
        if ((has_digit && run >= SHORTEST_TOKEN) || (byte && strchr("@='\"", byte)))
            return true;
    }
    return str_contains(key, STR("://")) || str_starts_with(key, STR("sess_"));
}

static uint32_t name_step(struct namer *namer, struct step step, bool by_key)
{
    if (step.kind == STEP_NONE || step.kind == STEP_TEXT)
        return step.kind == STEP_NONE ? NO_ID : (uint32_t)step.detail;
    bool is_property = step.kind == STEP_PROPERTY;
    uint64_t length = 0;
    namer->text.size = namer->key.size = 0;
    /* A token may begin in the part that is shown, and end after it. */
    if (by_key && step.kind != STEP_INDEX)
        by_key = zstring_read(namer->reader, step.detail, LONGEST_KEY + SHORTEST_TOKEN, &namer->key,
                              &length) &&
                 !looks_like_data(buffer_str(&namer->key));
    if (!by_key)
        return is_property ? namer->any_property : namer->any_element;
    if (step.kind == STEP_INDEX) {
        buffer_printf(&namer->text, "[%" PRId64 "]", (int64_t)step.detail);
    } else {
        buffer_append(&namer->text, is_property ? STR("->") : STR("['"));
        text_append_printable(&namer->text, str_take(buffer_str(&namer->key), LONGEST_KEY));
        buffer_printf(&namer->text, "%s%s", length > LONGEST_KEY ? "..." : "",
                      is_property ? "" : "']");
    }
    return string_table_intern(&namer->graph->texts, buffer_str(&namer->text));
}

static uint32_t find_path(struct namer *namer, uint32_t parent, uint32_t text, uint32_t class)
{
    struct path *paths = namer->paths.items;
    if (paths[parent].is_closed)
        return parent;
    bool is_property = str_starts_with(namer->graph->texts.strings.items[text], STR("->"));
    for (uint32_t id = parent; id && is_property && class != NO_ID; id = paths[id].parent) {
        if (paths[id].text == text && paths[id].class == class) {
            paths[id].is_folded = true;
            return id;
        }
    }
    uint32_t id = id_map_get(&namer->known_paths, id_pair(parent, text));
    if (id != NO_ID)
        return id;
    if (parent && (paths[parent].depth == DEEPEST_PATH || namer->paths.count > MOST_PATHS))
        return parent;
    id = id_map_intern(&namer->known_paths, id_pair(parent, text), (uint32_t)namer->paths.count);
    vector_push(&namer->paths, (struct path){parent, text, class, paths[parent].depth + 1,
                                             .is_closed = paths[parent].text == namer->engine});
    return id;
}

static uint32_t class_of(const struct vertex *vertex)
{
    return vertex->type == ZVAL_OBJECT ? vertex->class : NO_ID;
}

static void find_paths(struct namer *namer)
{
    const struct graph *graph = namer->graph;
    uint64_t *reached = xcalloc(graph->vertices.count, sizeof *reached);
    uint32_t *large_elements = xcalloc(graph->vertices.count, sizeof *large_elements);
    for (size_t i = graph->order.count - 1; i > 0; i--) {
        uint32_t id = graph->order.items[i], from = graph->arrivals[id].from;
        reached[from] += reached[id] += graph->vertices.items[id].bytes;
        large_elements[from] += reached[id] >= SMALLEST_NAMED_ELEMENT;
        namer->retained[id] += graph->vertices.items[id].bytes;
        namer->retained[namer->dominators[id]] += namer->retained[id];
    }
    vector_push(&namer->paths, (struct path){.text = NO_ID, .class = NO_ID});
    for (size_t i = 1; i < graph->order.count; i++) {
        uint32_t id = graph->order.items[i], from = graph->arrivals[id].from;
        bool by_key = reached[id] >= SMALLEST_NAMED_ELEMENT &&
                      (large_elements[from] <= MOST_NAMED_ELEMENTS ||
                       reached[id] >= reached[from] / (MOST_NAMED_ELEMENTS / 4));
        uint32_t text = name_step(namer, graph->arcs.items[graph->arrivals[id].arc].step, by_key);
        namer->path_ids[id] = text == NO_ID ? namer->path_ids[from]
                                            : find_path(namer, namer->path_ids[from], text,
                                                        class_of(&graph->vertices.items[id]));
    }
    free(reached);
    free(large_elements);
}

static bool path_starts_with(const struct namer *namer, uint32_t path, uint32_t start)
{
    while (path > start)
        path = namer->paths.items[path].parent;
    return path == start;
}

static uint32_t find_holding(struct namer *namer, uint32_t parent, uint32_t path)
{
    /* A folded path may have led back above the dominator's. */
    while (!path_starts_with(namer, path, namer->holdings.items[parent].path))
        parent = namer->holdings.items[parent].parent;
    if (namer->holdings.items[parent].path == path)
        return parent;
    uint32_t fresh = (uint32_t)namer->holdings.count;
    uint32_t id = id_map_intern(&namer->known_holdings, id_pair(parent, path), fresh);
    if (id == fresh)
        vector_push(&namer->holdings,
                    (struct holding){.parent = parent, .path = path, .other_path = NO_ID});
    return id;
}

static void add_to_tally(struct namer *namer, uint32_t holding, const struct vertex *vertex,
                         bool counts)
{
    uint32_t fresh = (uint32_t)namer->tallies.count, class = class_of(vertex);
    uint32_t kind = class == NO_ID ? NO_ID - vertex->type : class;
    uint32_t id = id_map_intern(&namer->known_tallies, id_pair(holding, kind), fresh);
    if (id == fresh)
        vector_push(&namer->tallies, (struct tally){holding, class, vertex->type, {0}});
    namer->tallies.items[id].values[0] += (int64_t)vertex->bytes;
    namer->tallies.items[id].values[1] += counts;
    namer->holdings.items[holding].bytes += vertex->bytes;
}

static bool is_value(const struct vertex *vertex)
{
    return vertex->type != ZVAL_UNDEFINED && vertex->type != ZVAL_REFERENCE;
}

static void find_holdings(struct namer *namer)
{
    const struct graph *graph = namer->graph;
    vector_push(&namer->holdings, (struct holding){.node = NO_ID});
    for (size_t i = 1; i < graph->order.count; i++) {
        uint32_t id = graph->order.items[i], from = graph->arrivals[id].from;
        uint32_t holding = namer->holding_ids[id] =
            find_holding(namer, namer->holding_ids[namer->dominators[id]], namer->path_ids[id]);
        const struct vertex *vertex = &graph->vertices.items[id];
        bool is_storage = vertex->type == ZVAL_ARRAY && is_value(&graph->vertices.items[from]) &&
                          graph->arcs.items[graph->arrivals[id].arc].step.kind == STEP_NONE;
        add_to_tally(namer, holding, vertex, is_value(vertex) && !is_storage);
        if (namer->dominators[id] != from)
            namer->holdings.items[holding].shared_bytes += namer->retained[id];
    }
    for (size_t i = namer->holdings.count - 1; i > 0; i--)
        namer->holdings.items[namer->holdings.items[i].parent].bytes +=
            namer->holdings.items[i].bytes;
}

static void find_other_holders(struct namer *namer)
{
    const struct graph *graph = namer->graph;
    vector_each (from, &graph->order) {
        graph_each_arc(arc, graph, *from)
        {
            uint32_t to = graph->arcs.items[arc].to, path = namer->path_ids[*from];
            if (to == NO_ID || graph->arrivals[to].arc == arc ||
                graph->arrivals[to].from == namer->dominators[to])
                continue;
            struct holding *holding = &namer->holdings.items[namer->holding_ids[to]];
            if (holding->other_path != NO_ID || path == namer->path_ids[graph->arrivals[to].from] ||
                path_starts_with(namer, path, holding->path))
                continue;
            holding->other_path = path;
            if (!namer->paths.items[path].is_closed)
                holding->other_text = name_step(namer, graph->arcs.items[arc].step,
                                                holding->shared_bytes == namer->retained[to]);
            else
                holding->other_text = NO_ID;
        }
    }
}

/* The result lasts until the next call. `last_text` may be NO_ID. */
static struct str spell(struct namer *namer, uint32_t path, uint32_t last_text)
{
    const struct str *texts = namer->graph->texts.strings.items;
    const struct path *steps[DEEPEST_PATH];
    size_t count = 0;
    for (; path; path = namer->paths.items[path].parent)
        steps[count++] = &namer->paths.items[path];
    namer->text.size = 0;
    count -= count > 1 && steps[count - 1]->text == namer->engine;
    while (count--) {
        buffer_append(&namer->text, texts[steps[count]->text]);
        buffer_append(&namer->text, steps[count]->is_folded ? HOLDER_REPEATS : STR(""));
    }
    if (last_text != NO_ID)
        buffer_append(&namer->text, texts[last_text]);
    return buffer_str(&namer->text);
}

static void add_nodes(struct namer *namer, struct profile *profile)
{
    for (size_t i = 1; i < namer->holdings.count; i++) {
        struct holding *holding = &namer->holdings.items[i];
        const struct holding *parent = &namer->holdings.items[holding->parent];
        holding->is_small =
            holding->bytes < SMALLEST_HOLDER &&
            (holding->parent || !holder_is_special(spell(namer, holding->path, NO_ID)));
        struct function function = {.name = holding->is_small ? HOLDER_SMALL
                                                              : spell(namer, holding->path, NO_ID)};
        holding->node = parent->is_small ? parent->node
                                         : profile_node(profile, parent->node,
                                                        profile_add_function(profile, &function));
    }
}

static void add_sample(struct namer *namer, const struct tally *tally, struct profile *profile)
{
    static const char *const types[ZVAL_INTERNAL] = {
        [ZVAL_STRING] = "string", [ZVAL_ARRAY] = "array", [ZVAL_RESOURCE] = "resource"};
    const struct holding *holding = &namer->holdings.items[tally->holding];
    struct label labels[2] = {0};
    size_t count = 0;
    if (tally->class != NO_ID)
        labels[count++] =
            (struct label){LABEL_CLASS, namer->graph->texts.strings.items[tally->class]};
    if (!holding->is_small && holding->other_path != NO_ID &&
        holding->shared_bytes > holding->bytes / 2)
        labels[count++] = (struct label){LABEL_SHARED_WITH,
                                         spell(namer, holding->other_path, holding->other_text)};
    if (types[tally->type])
        labels[count++] = (struct label){LABEL_TYPE, str_of(types[tally->type])};
    profile_add_sample(profile,
                       (struct sample){.node = holding->node,
                                       .label_set = profile_label_set(profile, labels, count)},
                       tally->values);
}

uint64_t paths_to_profile(struct graph *graph, const struct value_reader *reader,
                          struct profile *profile)
{
    size_t count = graph->vertices.count;
    struct namer namer = {.graph = graph,
                          .reader = reader,
                          .any_element = string_table_intern(&graph->texts, STR("[*]")),
                          .any_property = string_table_intern(&graph->texts, STR("->*")),
                          .engine = string_table_intern(&graph->texts, HOLDER_ENGINE),
                          .dominators = graph_find_dominators(graph),
                          .path_ids = xcalloc(count, sizeof *namer.path_ids),
                          .holding_ids = xcalloc(count, sizeof *namer.holding_ids),
                          .retained = xcalloc(count, sizeof *namer.retained)};
    find_paths(&namer);
    find_holdings(&namer);
    find_other_holders(&namer);
    add_nodes(&namer, profile);
    vector_each (tally, &namer.tallies)
        if (tally->values[0])
            add_sample(&namer, tally, profile);
    uint64_t total = namer.retained[0];

    free(namer.dominators);
    free(namer.path_ids);
    free(namer.holding_ids);
    free(namer.retained);
    buffer_deinit(&namer.text);
    buffer_deinit(&namer.key);
    vector_deinit(&namer.paths);
    vector_deinit(&namer.holdings);
    vector_deinit(&namer.tallies);
    id_map_deinit(&namer.known_paths);
    id_map_deinit(&namer.known_holdings);
    id_map_deinit(&namer.known_tallies);
    return total;
}
