/* The one model of a profile, whoever measured it.
 *
 * It has one of two shapes. A call tree holds whole stacks, as samples that point into a tree of
 * nodes. An edge graph holds only caller/callee pairs, as xhprof does. Both refer to functions and
 * metrics by index. Read the fields freely; add to them through the functions below, which keep
 * every function, node, sample and edge unique. A profile copies every string that it is given. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "profile/time_log.h"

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

/* Not every format says what kind of code a function is. A mark such as "[idle]" has no kind. */
enum code_kind { CODE_UNKNOWN, CODE_NATIVE, CODE_PHP, CODE_KERNEL };

/* A program or library. Two are the same if their paths and build ids are. */
struct profile_module {
    struct str path;
    struct str build_id; /* in hexadecimal; empty if unknown */

    /* Where its code was mapped in the first process seen with it; all 0 if unknown. */
    uint64_t start, limit, file_offset;
    /* Add it to an offset to get the address in that process. Offsets are the addresses that the
     * module's own symbols have, unless the profile comes from a tool that doesn't give the bias.
     * Then they are offsets in the file. */
    uint64_t bias;
    bool has_file_offsets;
};

enum { NO_MODULE = 0 }; /* the index of a module with an empty path */

/* Functions that share a name are namesakes. They are told apart by their kind, their module's base
 * name, and their file and line, or without a file, their offset. Any of these may be unknown, and
 * is then zero. `namesakes.h` shows them to a person, and `match.h` finds them in other profiles.
 */
struct function {
    struct str name;
    enum code_kind kind;
    uint32_t module;
    struct str file; /* where it is declared */
    uint32_t line;
    /* The format doesn't say where it is declared. `line` is only the first that it was seen at,
     * and doesn't tell it from a namesake. */
    bool line_is_sampled;
    uint64_t offset; /* of its start in the module */
};

/* A point in a function: where it was running, or where it made a call. All but `function` may be
 * unknown, and is then zero. */
struct profile_location {
    uint32_t function;
    uint32_t line;
    struct str file; /* only if the line is not in the function's file: see `profile_line_file` */
    uint32_t module;
    bool inlined;    /* into the chain's previous location, whose offset it shares */
    uint64_t offset; /* within the instruction: for a caller, that is the call */
};

/* A call chain: `location`, reached from the chain `parent`. Parents come before their children.
 * Chains that differ only in a line or an offset are different nodes. `profile_reduce` in copy.h
 * merges them, for views that want one node for each chain of functions or of names. */
struct node {
    uint32_t parent;   /* NO_ID at a root */
    uint32_t function; /* the location's */
    uint32_t location;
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

/* To filters, groups and other tools, a sample's state is a label with this key. */
#define LABEL_STATE STR("state")

/* The label, with the value "true", of a sample whose thread waited for work. */
#define LABEL_IDLE STR("idle")

/* A thread that only lacks a CPU counts as running. */
enum run_state { RUN_STATE_UNKNOWN, RUN_STATE_RUNNING, RUN_STATE_WAITING };

/* A sample's values are self values: they were spent in the chain's leaf, not in what it calls. */
struct sample {
    uint32_t node;
    uint32_t label_set;
    enum run_state state;
};

/* An edge's values are inclusive: they cover the callee and all that it calls. */
struct edge {
    uint32_t caller; /* NO_ID for a root, such as xhprof's "main()" */
    uint32_t callee;
};

/* Private. Each is NO_ID if there is none. */
struct function_links {
    uint32_t next_namesake, bare_location;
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
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_location) locations; /* a tree's */
    VECTOR(struct node) nodes;                 /* a tree's */
    VECTOR(struct sample) samples;             /* a tree's */
    VECTOR(struct label_set) label_sets;       /* a tree's */
    VECTOR(struct edge) edges;                 /* a graph's */
    VECTOR(int64_t) values;                    /* see `profile_values` */
    struct time_log log;                       /* a tree's; empty if the source has no times */

    VECTOR(struct label) facts; /* about the whole run: "method", "path", "mode", "rounds" */
    VECTOR(struct str) notes;   /* caveats that a reader must see: "12 rounds were missed" */

    /* Private. */
    struct string_table function_names, strings, label_keys, source_paths;
    VECTOR(uint32_t) first_namesakes; /* by name */
    VECTOR(struct function_links) function_links;
    VECTOR(uint64_t) source_digests; /* by path */
    struct id_map module_ids, function_ids, location_ids, node_ids, row_ids;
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

/* These five give an index, adding the thing if it is new. */
uint32_t profile_add_module(struct profile *profile, const struct profile_module *module);
uint32_t profile_add_function(struct profile *profile, const struct function *function);
uint32_t profile_add_location(struct profile *profile, const struct profile_location *location);
uint32_t profile_node_at(struct profile *profile, uint32_t parent, uint32_t location);
uint32_t profile_label_set(struct profile *profile, const struct label *labels, size_t count);

/* For those who know only a name: the one function of that name, wherever it is. If there are none
 * or several, it is a function of which nothing else is known. */
uint32_t profile_function(struct profile *profile, struct str name);

/* For those who know only the function: its location without a line or an offset, and the node
 * at that location. */
uint32_t profile_bare_location(struct profile *profile, uint32_t function);
uint32_t profile_node(struct profile *profile, uint32_t parent, uint32_t function);

/* The first function of that name, and the next after `function`; NO_ID if there is none. */
uint32_t profile_find_function(const struct profile *profile, struct str name);
uint32_t profile_next_namesake(const struct profile *profile, uint32_t function);

/* The function that is just like one of another profile's, or NO_ID. */
uint32_t profile_find_exact_function(const struct profile *profile, const struct profile *other,
                                     uint32_t function);

/* Fills in what is unknown of a function from `known`, whose name is ignored. */
void profile_complete_function(struct profile *profile, uint32_t function,
                               const struct function *known);

/* The same, for a file and a line. */
static inline void profile_place_function(struct profile *profile, uint32_t function,
                                          struct str file, uint32_t line)
{
    profile_complete_function(profile, function, &(struct function){.file = file, .line = line});
}

/* These two take one value per metric, and add them to the matching sample or edge, which is
 * created if it is new. They return false if a sum overflowed; the profile must then not be
 * shown. */
bool profile_add_sample(struct profile *profile, struct sample sample, const int64_t *values);
bool profile_add_edge(struct profile *profile, struct edge edge, const int64_t *values);

/* The sample's index. A new one is added, with all values 0. */
uint32_t profile_sample_row(struct profile *profile, struct sample sample);

/* For a reader whose samples have times: `profile_add_sample`, and then `time_log_add_sampled`, or
 * for a run with no count, `time_log_add`. It fills in `run.sample`. */
bool profile_add_timed_sample(struct profile *profile, struct sample sample, const int64_t *values,
                              struct time_run run);

/* Adds values to the sample or edge with this index. Returns false if a sum overflowed. */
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

static inline const struct profile_location *profile_node_location(const struct profile *profile,
                                                                   uint32_t node)
{
    return &profile->locations.items[profile->nodes.items[node].location];
}

/* The file that a location's line is in. */
static inline struct str profile_line_file(const struct profile *profile,
                                           const struct profile_location *location)
{
    return location->file.size ? location->file : profile->functions.items[location->function].file;
}

/* The path of a function's module; empty without one. */
static inline struct str profile_module_path(const struct profile *profile, uint32_t function)
{
    return profile->modules.items[profile->functions.items[function].module].path;
}

/* Whether a function has no symbol, and so a name such as "app+0x1a20" or "[app]". */
bool profile_is_unnamed(const struct profile *profile, uint32_t function);

/* "native", "php" or "kernel", and "running" or "waiting"; empty for what is unknown. */
struct str code_kind_name(enum code_kind kind);
struct str run_state_name(enum run_state state);

/* These two look-ups give the empty string for an absent key. */
struct str label_set_value(const struct label_set *set, struct str key);
struct str profile_fact(const struct profile *profile, struct str key);

void profile_set_fact(struct profile *profile, struct str key, struct str value);

/* A note that it has already is not repeated. */
void profile_add_note(struct profile *profile, struct str note);

/* A chain's functions or locations, root first. All zeroes is empty; release it with
 * `vector_deinit`. */
typedef VECTOR(uint32_t) function_chain;
typedef function_chain location_chain;

/* Each replaces what `chain` held. */
void profile_chain(const struct profile *profile, uint32_t node, function_chain *chain);
void profile_location_chain(const struct profile *profile, uint32_t node, location_chain *chain);
