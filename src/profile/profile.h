/* The one model of a profile, whoever measured it.
 *
 * It has one of two shapes. A call tree holds whole stacks, as samples that point into a tree of
 * nodes. An edge graph holds only caller/callee pairs, as xhprof does. Both refer to functions and
 * metrics by index. Read the fields freely; add to them through the functions below, which keep
 * every function, node, sample and edge unique. A profile copies every string that it is given. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

enum profile_shape { PROFILE_TREE, PROFILE_GRAPH };

enum unit { UNIT_COUNT, UNIT_MICROSECONDS, UNIT_NANOSECONDS, UNIT_BYTES };

enum { PROFILE_MAX_METRICS = 16 };

/* Metrics with a meaning of their own. xhprof's others are "cpu", "mu" and "pmu". */
#define METRIC_SAMPLES STR("samples")
#define METRIC_WALL_TIME STR("wt")
/* How often an edge's callee, or a sample's leaf, was called. Unlike the other metrics, it is not
 * added to the callers' values. */
#define METRIC_CALLS STR("ct")

struct metric {
    struct str name;
    enum unit unit;
};

/* A function is identified by its name alone. Its file and line are the first that were given for
 * it, if any. */
struct function {
    struct str name;
    struct str file;
    uint32_t line;
};

/* A call chain: `function`, called from the chain `parent`. Parents come before their children. */
struct node {
    uint32_t parent; /* NO_ID at a root */
    uint32_t function;
};

/* Keys in use: "thread", "tid", "pid", and "path" for a PHP request's. */
struct label {
    struct str key, value;
};

struct label_set {
    const struct label *labels; /* sorted by key */
    size_t count;
};

enum { NO_LABELS = 0 }; /* the empty set's index */

/* A sample's values are self values: they were spent in the chain's leaf, not in what it calls. */
struct sample {
    uint32_t node;
    uint32_t label_set;
};

/* An edge's values are inclusive: they cover the callee and all that it calls. */
struct edge {
    uint32_t caller; /* NO_ID for a root, such as xhprof's "main()" */
    uint32_t callee;
};

struct profile {
    enum profile_shape shape;
    bool estimated;      /* a tree made from a graph: say so wherever it is shown */
    uint64_t runs;       /* how many runs or recordings were added up in it */
    int64_t start_ns;    /* since the epoch; this and the next two are 0 when unknown */
    int64_t duration_ns; /* how long the measuring took */
    int64_t period_ns;   /* what one sample stands for */

    struct metric metrics[PROFILE_MAX_METRICS]; /* the first is the default */
    size_t metric_count;

    VECTOR(struct function) functions;
    VECTOR(struct node) nodes;           /* a tree's */
    VECTOR(struct sample) samples;       /* a tree's */
    VECTOR(struct label_set) label_sets; /* a tree's */
    VECTOR(struct edge) edges;           /* a graph's */
    VECTOR(int64_t) values;              /* see `profile_values` */

    VECTOR(struct label) facts; /* about the whole run: "method", "path", "mode", "rounds" */
    VECTOR(struct str) notes;   /* caveats that a reader must see: "12 rounds were missed" */

    /* Private. */
    struct string_table function_names, strings, label_keys;
    struct id_map node_ids, row_ids;
    struct arena arena;
};

/* An empty profile of one run, with no metrics. A profile may be moved by assignment. */
void profile_init(struct profile *profile, enum profile_shape shape);
void profile_deinit(struct profile *profile);

/* Returns the new metric's index. Call it only before the first sample or edge is added, and at
 * most PROFILE_MAX_METRICS times. */
size_t profile_add_metric(struct profile *profile, struct str name, enum unit unit);

/* -1 if it has none of that name. */
int profile_find_metric(const struct profile *profile, struct str name);

/* These three give an index, adding the thing if it is new. */
uint32_t profile_function(struct profile *profile, struct str name);
uint32_t profile_node(struct profile *profile, uint32_t parent, uint32_t function);
uint32_t profile_label_set(struct profile *profile, const struct label *labels, size_t count);

/* NO_ID if it has none of that name. */
uint32_t profile_find_function(const struct profile *profile, struct str name);

/* Does nothing if the function has a place already. */
void profile_place_function(struct profile *profile, uint32_t function, struct str file,
                            uint32_t line);

/* These two take one value per metric, and add them to the matching sample or edge, which is
 * created if it is new. They return false if a sum overflowed; the profile must then not be
 * shown. */
bool profile_add_sample(struct profile *profile, struct sample sample, const int64_t *values);
bool profile_add_edge(struct profile *profile, struct edge edge, const int64_t *values);

/* The same, for the sample or edge with this index. */
bool profile_add_to_row(struct profile *profile, size_t row, const int64_t *values);

/* The edge's index; NO_ID if it has none such. */
uint32_t profile_find_edge(const struct profile *profile, struct edge edge);

/* The values, one per metric, of the sample or edge with this index. */
static inline const int64_t *profile_values(const struct profile *profile, size_t index)
{
    return &profile->values.items[index * profile->metric_count];
}

static inline struct str profile_name(const struct profile *profile, uint32_t function)
{
    return profile->functions.items[function].name;
}

/* These two look-ups give the empty string for an absent key. */
struct str label_set_value(const struct label_set *set, struct str key);
struct str profile_fact(const struct profile *profile, struct str key);

void profile_set_fact(struct profile *profile, struct str key, struct str value);

/* A note that it has already is not repeated. */
void profile_add_note(struct profile *profile, struct str note);

/* A chain's functions, root first. All zeroes is empty; release it with `vector_deinit`. */
typedef VECTOR(uint32_t) function_chain;

/* Replaces what `chain` held. */
void profile_chain(const struct profile *profile, uint32_t node, function_chain *chain);
