#include "profile/profile.h"

enum {
    MAX_COLUMNS = 5,
    /* How many edges ahead the output asks the CPU's cache for what it will need. */
    LOOKAHEAD = 8,
    SHARED_METRICS_BITS = 10,
};

/* An edge's metrics as users see them. */
struct entry {
    const char *columns[MAX_COLUMNS];
    int64_t values[MAX_COLUMNS];
    int count;
};

void profile_init(struct profile *profile, const struct slots *slots, struct memo *memo,
                  unsigned flags, bool has_paths)
{
    *profile = (struct profile){
        .has_paths = has_paths,
        .flags = flags,
        .memo = memo,
        .start_ns = clock_ns(CLOCK_REALTIME),
        .ticks_per_ns = 1,
    };
    profile->is_recalled = memo && memo_recall(memo, slots, &profile->functions, &profile->edges);
    if (!profile->is_recalled) {
        function_table_init(&profile->functions, slots);
        edge_table_init(&profile->edges, slots->last_run.edges);
    }
    edge_table_init(&profile->paths, 0);
}

void profile_retire(const struct profile *profile, struct slots *slots)
{
    slots->used_ids += profile->functions.count;
    slots->last_run.functions = profile->functions.count;
    slots->last_run.edges = profile->edges.ranked;
}

void profile_deinit(struct profile *profile)
{
    if (!profile->memo || !memo_keep(profile->memo, &profile->functions, &profile->edges)) {
        function_table_deinit(&profile->functions);
        edge_table_deinit(&profile->edges);
    }
    edge_table_deinit(&profile->paths);
    buffer_deinit(&profile->timeline);
    timeline_deinit(&profile->calls);
}

void profile_append_vertex(const struct profile *profile, uint64_t vertex, struct buffer *text)
{
    buffer_append_string(text, profile->functions.items[vertex_function(vertex)].name);
    if (vertex_depth(vertex) > 0) {
        buffer_append_byte(text, '@');
        buffer_append_integer(text, vertex_depth(vertex));
    }
}

static void add_column(struct entry *entry, const char *column, int64_t value)
{
    entry->columns[entry->count] = column;
    entry->values[entry->count++] = value;
}

static zend_string *known_key(const struct profile *profile, const struct edge *edge)
{
    return profile->is_recalled ? memo_key(profile->memo, edge) : NULL;
}

/* The edge with index `i`, of the ranked edges. */
static struct edge *read_ahead(const struct profile *profile, size_t i)
{
    struct edge *const *edges = profile->edges.by_rank;
    if (i + 2 * (size_t)LOOKAHEAD < profile->edges.ranked) {
        __builtin_prefetch(edges[i + 2 * (size_t)LOOKAHEAD]);
        const struct edge *soon = edges[i + LOOKAHEAD];
        __builtin_prefetch(known_key(profile, soon)
                               ?: profile->functions.items[vertex_function(soon->callee)].name);
    }
    return edges[i];
}

static void write_key(const struct profile *profile, const struct edge *edge, struct buffer *key)
{
    key->length = 0;
    if (edge->caller) {
        profile_append_vertex(profile, edge->caller, key);
        buffer_append_text(key, NAME_SEPARATOR);
    }
    profile_append_vertex(profile, edge->callee, key);
}

/* Release the result. A first run adds no keys to the memo, as there may never be a second. */
static zend_string *get_key(const struct profile *profile, struct edge *edge,
                            struct buffer *scratch)
{
    zend_string *key = known_key(profile, edge);
    if (key)
        return key;
    write_key(profile, edge, scratch);
    key = profile->is_recalled ? memo_add_key(profile->memo, edge, scratch) : NULL;
    return key ?: zend_string_init(scratch->bytes, scratch->length, false);
}

static void fill_entry(const struct profile *profile, const struct edge *edge, struct entry *entry)
{
    entry->count = 0;
    add_column(entry, "ct", edge->calls);
    add_column(entry, "wt", profile_microseconds(profile, edge->total.wall));
    if (profile->flags & FLAG_CPU)
        add_column(entry, "cpu", profile_microseconds(profile, edge->total.cpu));
    if (profile->flags & FLAG_MEMORY) {
        add_column(entry, "mu", edge->total.memory);
        add_column(entry, "pmu", edge->total.peak);
    }
}

/* `model` is an earlier array with the same keys, or NULL. Copying it and changing its values is
 * cheaper than inserting the keys again. */
static zend_array *make_metrics(const struct entry *entry, zend_array *model)
{
    zend_array *metrics = model ? zend_array_dup(model) : zend_new_array(MAX_COLUMNS);
    for (int i = 0; i < entry->count; i++) {
        zval value;
        ZVAL_LONG(&value, (zend_long)entry->values[i]);
        if (model)
            Z_LVAL(metrics->arData[i].val) = Z_LVAL(value);
        else
            zend_hash_str_add_new(metrics, entry->columns[i], strlen(entry->columns[i]), &value);
    }
    return metrics;
}

static bool has_values(const zend_array *metrics, const struct entry *entry)
{
    for (int i = 0; i < entry->count; i++) {
        if (Z_LVAL(metrics->arData[i].val) != entry->values[i])
            return false;
    }
    return true;
}

/* The arrays of metrics that were made lately, by a hash of their values. */
struct recent_metrics {
    zend_array *by_hash[1 << SHARED_METRICS_BITS], *newest;
};

/* Most edges of a request have one of a few values, such as one call in no time. They share an
 * array, which PHP copies if the program writes to it. */
static zend_array *share_metrics(struct recent_metrics *recent, const struct entry *entry)
{
    uint64_t hash = 0;
    for (int i = 0; i < entry->count; i++)
        hash = (hash + (uint64_t)entry->values[i]) * 0x9e3779b97f4a7c15;
    zend_array **shared = &recent->by_hash[hash >> (64 - SHARED_METRICS_BITS)];
    if (*shared && has_values(*shared, entry))
        GC_ADDREF(*shared);
    else
        *shared = recent->newest = make_metrics(entry, recent->newest);
    return *shared;
}

void profile_to_array(const struct profile *profile, zval *array)
{
    array_init_size(array, (uint32_t)profile->edges.ranked);
    struct buffer text = {0};
    struct entry entry;
    struct recent_metrics recent = {0};
    for (size_t i = 0; i < profile->edges.ranked; i++) {
        struct edge *edge = read_ahead(profile, i);
        zend_string *key = get_key(profile, edge, &text);
        fill_entry(profile, edge, &entry);
        zval metrics;
        ZVAL_ARR(&metrics, share_metrics(&recent, &entry));
        /* Two edges have one key only if a name with a query ends like a depth, in `@1`. The
         * array that is replaced then may have been freed. */
        zend_hash_update(Z_ARRVAL_P(array), key, &metrics);
        zend_string_release(key);
        if (UNEXPECTED(zend_hash_num_elements(Z_ARRVAL_P(array)) <= i))
            recent = (struct recent_metrics){0};
    }
    buffer_deinit(&text);
}

static void serialize_number(struct buffer *out, const char *before, int64_t number,
                             const char *after)
{
    buffer_append_text(out, before);
    buffer_append_integer(out, number);
    buffer_append_text(out, after);
}

static void serialize_string(struct buffer *out, const char *bytes, size_t length)
{
    serialize_number(out, "s:", (int64_t)length, ":\"");
    buffer_append(out, bytes, length);
    buffer_append_text(out, "\";");
}

void profile_serialize(const struct profile *profile, struct buffer *out)
{
    struct buffer text = {0};
    struct entry entry;
    serialize_number(out, "a:", (int64_t)profile->edges.ranked, ":{");
    for (size_t i = 0; i < profile->edges.ranked; i++) {
        const struct edge *edge = read_ahead(profile, i);
        write_key(profile, edge, &text);
        fill_entry(profile, edge, &entry);
        serialize_string(out, text.bytes, text.length);
        serialize_number(out, "a:", entry.count, ":{");
        for (int column = 0; column < entry.count; column++) {
            serialize_string(out, entry.columns[column], strlen(entry.columns[column]));
            serialize_number(out, "i:", entry.values[column], ";");
        }
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, '}');
    buffer_deinit(&text);
}
