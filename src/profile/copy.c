#include "profile/copy.h"

#include <errno.h>

#include "profile/namesakes.h"
#include "profile/source_digest.h"

struct error *profile_overflow(void)
{
    return error_coded(EOVERFLOW,
                       "the values add up to more than 64 bits hold; is a file damaged?");
}

void profile_init_like(struct profile *copy, const struct profile *profile,
                       enum profile_shape shape)
{
    profile_init(copy, shape);
    copy->estimated = profile->estimated;
    copy->runs = profile->runs;
    copy->start_ns = profile->start_ns;
    copy->duration_ns = profile->duration_ns;
    copy->period_ns = profile->period_ns;
    for (size_t i = 0; i < profile->metric_count; i++)
        profile_add_metric(copy, profile->metrics[i].name, profile->metrics[i].unit);
    vector_each (fact, &profile->facts)
        profile_set_fact(copy, fact->key, fact->value);
    vector_each (note, &profile->notes)
        profile_add_note(copy, *note);
}

uint32_t profile_copy_module(struct profile *to, const struct profile *from, uint32_t module)
{
    return module == NO_MODULE ? NO_MODULE : profile_add_module(to, &from->modules.items[module]);
}

static void copy_digest(struct profile *to, const struct profile *from, struct str file)
{
    if (file.size)
        profile_add_source_digest(to, file, profile_source_digest(from, file));
}

uint32_t profile_copy_function(struct profile *to, const struct profile *from, uint32_t function)
{
    struct function copy = from->functions.items[function];
    copy.module = profile_copy_module(to, from, copy.module);
    copy_digest(to, from, copy.file);
    return profile_add_function(to, &copy);
}

void profile_copy_functions(struct profile *to, const struct profile *from)
{
    for (uint32_t function = 0; function < from->functions.count; function++)
        profile_copy_function(to, from, function);
}

static bool files_differ(const struct profile *to, struct str ours, const struct profile *from,
                         struct str theirs)
{
    uint64_t our_digest = profile_source_digest(to, ours);
    uint64_t their_digest = profile_source_digest(from, theirs);
    return our_digest && their_digest && our_digest != their_digest;
}

/* Brings the functions of `from` into `to`, where some are already. */
struct adopter {
    struct profile *to;
    const struct profile *from;
    uint32_t *matches; /* see `profile_match_functions` */
    /* The files that `to` has in another folder, and their paths there. */
    struct string_table relocated;
    VECTOR(struct str) new_paths;
};

static struct adopter adopter_new(struct profile *to, const struct profile *from,
                                  enum match_purpose purpose)
{
    struct adopter adopter = {.to = to, .from = from};
    adopter.matches = profile_match_functions(to, from, purpose);
    for (uint32_t id = 0; id < from->functions.count; id++) {
        struct str theirs = from->functions.items[id].file;
        if (adopter.matches[id] == NO_ID || theirs.size == 0)
            continue;
        struct str ours = to->functions.items[adopter.matches[id]].file;
        if (!str_equal(ours, theirs) && str_equal(str_basename(ours), str_basename(theirs)) &&
            !files_differ(to, ours, from, theirs) &&
            string_table_intern(&adopter.relocated, theirs) == adopter.new_paths.count)
            vector_push(&adopter.new_paths, ours);
    }
    return adopter;
}

static void adopter_deinit(struct adopter *adopter)
{
    free(adopter->matches);
    string_table_deinit(&adopter->relocated);
    vector_deinit(&adopter->new_paths);
}

static uint32_t adopt_function(const struct adopter *adopter, uint32_t function)
{
    struct function known = adopter->from->functions.items[function];
    uint32_t match = adopter->matches[function];
    if (match != NO_ID && known.kind == CODE_UNKNOWN && known.file.size == 0)
        return match;
    known.module = profile_copy_module(adopter->to, adopter->from, known.module);
    copy_digest(adopter->to, adopter->from, known.file);
    uint32_t relocated = string_table_find(&adopter->relocated, known.file);
    if (relocated < adopter->new_paths.count)
        known.file = adopter->new_paths.items[relocated];
    if (match == NO_ID)
        return profile_add_function(adopter->to, &known);
    profile_complete_function(adopter->to, match, &known);
    return match;
}

uint32_t *profile_adopt_functions(struct profile *to, const struct profile *from,
                                  enum match_purpose purpose)
{
    struct adopter adopter = adopter_new(to, from, purpose);
    uint32_t *functions = xcalloc(from->functions.count, sizeof *functions);
    for (uint32_t function = 0; function < from->functions.count; function++)
        functions[function] = adopt_function(&adopter, function);
    adopter_deinit(&adopter);
    return functions;
}

/* The file in which `to` should have the lines of one of `from`'s functions, given its match. Lines
 * from two folders add up, unless the two files differ. */
static struct str file_for_lines(struct profile *to, const struct profile *from, uint32_t function,
                                 uint32_t match)
{
    const struct function *ours = &to->functions.items[match];
    const struct function *theirs = &from->functions.items[function];
    bool has_moved =
        ours->line != theirs->line && !ours->line_is_sampled && !theirs->line_is_sampled;
    if (has_moved && str_equal(ours->file, theirs->file))
        profile_add_source_digest(to, ours->file, DIGEST_NONE_FITS);
    return has_moved || files_differ(to, ours->file, from, theirs->file) ? theirs->file
                                                                         : ours->file;
}

static uint32_t add_location(struct profile *to, const struct profile *from,
                             struct profile_location location, uint32_t function)
{
    copy_digest(to, from, location.file);
    if (location.line && location.file.size == 0)
        location.file = file_for_lines(to, from, location.function, function);
    location.function = function;
    location.module = profile_copy_module(to, from, location.module);
    return profile_add_location(to, &location);
}

uint32_t profile_copy_location(struct profile *to, const struct profile *from, uint32_t location)
{
    struct profile_location given = from->locations.items[location];
    return add_location(to, from, given, profile_copy_function(to, from, given.function));
}

/* Things are copied when a row first needs them. Each map gives the new index for an old one, or
 * NO_ID if it hasn't been copied yet. */
struct copier {
    struct profile *to;
    const struct profile *from;
    enum grain grain;
    struct location_rewriter *rewriter; /* may be NULL */
    struct adopter adopter;
    uint32_t *functions, *locations, *nodes, *label_sets, *rows;
    VECTOR(uint32_t) new_nodes;
    location_chain rewritten;
};

static uint32_t *new_map(size_t count)
{
    return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static uint32_t copy_name(struct profile *to, const struct profile *from, uint32_t function)
{
    struct function shared = {.name = profile_name(from, function),
                              .kind = from->functions.items[function].kind};
    uint32_t id = profile_find_function(to, shared.name);
    if (id != NO_ID)
        return id;
    id = profile_find_function(from, shared.name);
    if (profile_next_namesake(from, id) == NO_ID)
        return profile_copy_function(to, from, function);
    for (; id != NO_ID; id = profile_next_namesake(from, id))
        if (from->functions.items[id].kind != shared.kind)
            shared.kind = CODE_UNKNOWN;
    return profile_add_function(to, &shared);
}

static uint32_t map_function(struct copier *copier, uint32_t old)
{
    if (old == NO_ID || copier->grain == GRAIN_TITLES)
        return old;
    if (copier->functions[old] == NO_ID)
        copier->functions[old] = copier->grain == GRAIN_NAMES
                                     ? copy_name(copier->to, copier->from, old)
                                     : adopt_function(&copier->adopter, old);
    return copier->functions[old];
}

static uint32_t map_location(struct copier *copier, uint32_t old)
{
    if (copier->locations[old] != NO_ID)
        return copier->locations[old];
    struct profile_location location = copier->from->locations.items[old];
    uint32_t function = map_function(copier, location.function);
    if (copier->grain == GRAIN_LINES) {
        location = (struct profile_location){
            .function = location.function, .line = location.line, .file = location.file};
    }
    return copier->locations[old] =
               copier->grain >= GRAIN_FUNCTIONS
                   ? profile_bare_location(copier->to, function)
                   : add_location(copier->to, copier->from, location, function);
}

static uint32_t descend(struct copier *copier, uint32_t node, uint32_t old_location)
{
    copier->rewritten.count = 0;
    if (copier->rewriter)
        copier->rewriter->rewrite(copier->rewriter, old_location, copier->to, &copier->rewritten);
    if (copier->rewritten.count == 0)
        return profile_node_at(copier->to, node, map_location(copier, old_location));
    vector_each (location, &copier->rewritten)
        node = profile_node_at(copier->to, node, *location);
    return node;
}

static uint32_t map_node(struct copier *copier, uint32_t old)
{
    const struct node *nodes = copier->from->nodes.items;
    for (; old != NO_ID && copier->nodes[old] == NO_ID; old = nodes[old].parent)
        vector_push(&copier->new_nodes, old);
    uint32_t node = old == NO_ID ? NO_ID : copier->nodes[old];
    while (copier->new_nodes.count) {
        old = copier->new_nodes.items[--copier->new_nodes.count];
        node = descend(copier, node, nodes[old].location);
        copier->nodes[old] = node;
    }
    return node;
}

static uint32_t map_label_set(struct copier *copier, uint32_t old)
{
    const struct label_set *set = &copier->from->label_sets.items[old];
    if (copier->label_sets[old] == NO_ID)
        copier->label_sets[old] = profile_label_set(copier->to, set->labels, set->count);
    return copier->label_sets[old];
}

static bool copy_row(struct copier *copier, size_t row, const int64_t *values)
{
    if (copier->from->shape == PROFILE_TREE) {
        struct sample sample = copier->from->samples.items[row];
        sample.node = map_node(copier, sample.node);
        sample.label_set = map_label_set(copier, sample.label_set);
        copier->rows[row] = profile_sample_row(copier->to, sample);
        return profile_add_to_row(copier->to, copier->rows[row], values);
    }
    struct edge edge = copier->from->edges.items[row];
    edge.caller = map_function(copier, edge.caller);
    edge.callee = map_function(copier, edge.callee);
    return profile_add_edge(copier->to, edge, values);
}

static struct error *copy_rows(struct profile *to, const struct profile *from, const bool *wanted,
                               enum grain grain, struct location_rewriter *rewriter)
{
    int columns[PROFILE_MAX_METRICS] = {0};
    for (size_t i = 0; i < to->metric_count; i++)
        columns[i] = profile_find_metric(from, to->metrics[i].name);
    struct copier copier = {
        .to = to,
        .from = from,
        .grain = grain,
        .rewriter = rewriter,
        .adopter = adopter_new(to, from, MATCH_TO_ADD),
        .functions = new_map(from->functions.count),
        .locations = new_map(from->locations.count),
        .nodes = new_map(from->nodes.count),
        .rows = new_map(from->samples.count),
        .label_sets = new_map(from->label_sets.count),
    };
    bool fits = true;
    for (size_t row = 0; fits && row < profile_row_count(from); row++) {
        if (wanted && !wanted[row])
            continue;
        int64_t values[PROFILE_MAX_METRICS];
        for (size_t i = 0; i < to->metric_count; i++)
            values[i] = profile_values(from, row)[columns[i]];
        fits = copy_row(&copier, row, values);
    }
    time_log_copy(&to->log, &from->log, copier.rows, profile_starts_later_by(from, to));
    free(copier.rows);
    vector_deinit(&copier.new_nodes);
    free(copier.label_sets);
    free(copier.nodes);
    free(copier.locations);
    free(copier.functions);
    vector_deinit(&copier.rewritten);
    adopter_deinit(&copier.adopter);
    return fits ? NULL : profile_overflow();
}

struct error *profile_copy_rows(struct profile *to, const struct profile *from, const bool *wanted)
{
    return copy_rows(to, from, wanted, GRAIN_ADDRESSES, NULL);
}

static void copy_titles(struct profile *to, const struct profile *from)
{
    struct arena arena = {0};
    const struct str *titles = profile_titles(from, &arena);
    for (uint32_t id = 0; id < from->functions.count; id++) {
        struct function function = from->functions.items[id];
        function.name = titles[id];
        function.module = profile_copy_module(to, from, function.module);
        profile_add_function(to, &function);
    }
    arena_deinit(&arena);
}

struct error *profile_reduce(const struct profile *profile, enum grain grain,
                             struct profile *reduced)
{
    profile_init_like(reduced, profile, profile->shape);
    if (grain == GRAIN_TITLES)
        copy_titles(reduced, profile);
    else if (grain != GRAIN_NAMES)
        profile_copy_functions(reduced, profile);
    return copy_rows(reduced, profile, NULL, grain, NULL);
}

struct error *profile_rewrite(const struct profile *tree, struct location_rewriter *rewriter,
                              struct profile *rewritten)
{
    profile_init_like(rewritten, tree, PROFILE_TREE);
    return copy_rows(rewritten, tree, NULL, GRAIN_ADDRESSES, rewriter);
}

struct error *profile_copy(const struct profile *profile, struct profile *copy)
{
    return profile_reduce(profile, GRAIN_ADDRESSES, copy);
}
