/* Small profiles, written as text. */
#pragma once

#include "base/buffer.h"
#include "profile/summary.h"
#include "unit.h"

/* Adds "main;f;g" with one value per metric. */
static inline void add_chain(struct profile *tree, const char *chain, uint32_t label_set,
                             const int64_t *values)
{
    uint32_t node = NO_ID;
    for (struct str rest = str_of(chain); rest.size;)
        node = profile_node(tree, node, profile_function(tree, str_next(&rest, ';')));
    assert_true(
        profile_add_sample(tree, (struct sample){.node = node, .label_set = label_set}, values));
}

/* From "main;f=3 main;g=1". */
static inline struct profile samples_of(const char *text)
{
    struct profile tree;
    profile_init(&tree, PROFILE_TREE);
    profile_add_metric(&tree, METRIC_SAMPLES, UNIT_COUNT);
    for (struct str rest = str_of(text); rest.size;) {
        char *chain = str_dup(str_next(&rest, '=')), *count = str_dup(str_next(&rest, ' '));
        add_chain(&tree, chain, NO_LABELS, (int64_t[]){strtoll(count, NULL, 10)});
        free(count);
        free(chain);
    }
    return tree;
}

static inline struct profile empty_trace(void)
{
    struct profile graph;
    profile_init(&graph, PROFILE_GRAPH);
    profile_add_metric(&graph, METRIC_WALL_TIME, UNIT_MICROSECONDS);
    profile_add_metric(&graph, METRIC_CALLS, UNIT_COUNT);
    return graph;
}

/* An empty caller makes a root. */
static inline void add_call(struct profile *graph, struct str caller, struct str callee,
                            const int64_t *values)
{
    struct edge edge = {.caller = caller.size ? profile_function(graph, caller) : NO_ID};
    edge.callee = profile_function(graph, callee);
    assert_true(profile_add_edge(graph, edge, values));
}

/* From ">main=10 main>f=4": wall times, with one call each. */
static inline struct profile trace_of(const char *text)
{
    struct profile graph = empty_trace();
    for (struct str rest = str_of(text); rest.size;) {
        struct str caller = str_next(&rest, '>'), callee = str_next(&rest, '=');
        char *time = str_dup(str_next(&rest, ' '));
        add_call(&graph, caller, callee, (int64_t[]){strtoll(time, NULL, 10), 1});
        free(time);
    }
    return graph;
}

/* Checks the default metric against "main=10/6 f=4/4": inclusive and self values. */
static inline void assert_functions(const struct profile *profile, const char *expected)
{
    struct summary summary;
    assert_ok(summary_init(&summary, profile));
    struct buffer text = {0};
    vector_each (function, &summary.functions)
        buffer_printf(&text, "%s%.*s=%lld/%lld", text.size ? " " : "",
                      STR_ARG(profile_name(profile, *function)),
                      (long long)summary_inclusive(&summary, *function)[0],
                      (long long)summary_self(&summary, *function)[0]);
    assert_string_equal(buffer_c_string(&text), expected);
    buffer_deinit(&text);
    summary_deinit(&summary);
}

/* A seeded generator of numbers in (0, 1). */
static inline double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ((double)(*seed >> 11) + 0.5) / (double)(UINT64_C(1) << 53);
}
