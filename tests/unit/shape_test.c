#include <stdio.h>

#include "profile/shape.h"
#include "profiles.h"

static void check_and_release(struct profile profile, const char *expected)
{
    assert_functions(&profile, expected);
    profile_deinit(&profile);
}

static struct profile tree_from(struct profile graph)
{
    struct profile tree;
    assert_ok(profile_to_tree(&graph, &tree));
    assert_true(tree.estimated);
    profile_deinit(&graph);
    return tree;
}

/* The default metric's self value at a chain such as "main;f;g". */
static int64_t self_value_of(struct profile *tree, const char *chain)
{
    uint32_t node = NO_ID;
    for (struct str rest = str_of(chain); rest.size;)
        node = profile_node(tree, node, profile_function(tree, str_next(&rest, ';')));
    for (size_t row = 0; row < tree->samples.count; row++)
        if (tree->samples.items[row].node == node)
            return profile_values(tree, row)[0];
    return 0;
}

TEST(a_recursive_stack_counts_once_in_a_summary)
{
    struct profile tree = samples_of("main;f;f;f=5 main;f;g;f=2 main=1");
    assert_functions(&tree, "main=8/1 f=7/7 g=2/0");

    struct summary summary;
    assert_ok(summary_init(&summary, &tree));
    assert_int_equal(summary.totals[0], 8);
    struct edge f_to_f = summary.pairs.items[2];
    assert_int_equal(f_to_f.caller, f_to_f.callee);
    assert_int_equal(summary_pair_values(&summary, 2)[0], 5);
    summary_deinit(&summary);
    profile_deinit(&tree);
}

TEST(a_graph_is_summed_by_function)
{
    check_and_release(trace_of(">main=10 main>f=4 main>g=3 f>g=1"), "main=10/3 f=4/3 g=4/4");
    check_and_release(trace_of("main>f=4 main>g=3"), "main=7/0 f=4/4 g=3/3");
    check_and_release(trace_of(">main=10 main>f=4 f>f=3"), "main=10/6 f=4/4");
}

TEST(sums_that_overflow_are_refused)
{
    struct profile tree = samples_of("a=9223372036854775807 b=1"), graph;
    struct summary summary;
    assert_error(summary_init(&summary, &tree), "64 bits");
    assert_error(profile_to_graph(&tree, &graph), "64 bits");
    summary_deinit(&summary);
    profile_deinit(&graph);
    profile_deinit(&tree);
}

TEST(a_graph_spells_recursion_as_xhprof_does)
{
    struct profile tree = samples_of("main;f;f;f=5 main;f;g;f=2"), graph;
    assert_ok(profile_to_graph(&tree, &graph));
    assert_false(graph.estimated);
    check_and_release(graph, "main=7/0 f=7/0 g=2/0 f@1=7/2 f@2=5/5");
    profile_deinit(&tree);
}

TEST(a_shared_callee_is_split_among_its_callers_in_proportion)
{
    struct profile tree = tree_from(trace_of(">m=100 m>a=60 m>b=20 a>s=60 b>s=20 s>x=16"));
    assert_int_equal(tree.nodes.count, 7);
    assert_int_equal(self_value_of(&tree, "m;a;s;x"), 12);
    assert_int_equal(self_value_of(&tree, "m;b;s;x"), 4);
    check_and_release(tree, "m=100/20 a=60/0 b=20/0 s=80/64 x=16/16");
}

TEST(call_counts_put_each_query_under_the_code_that_issues_it)
{
    static const struct {
        const char *caller, *callee;
        int64_t values[2];
    } calls[] = {
        {"", "m", {1000, 1}},         {"m", "cart", {600, 1}},     {"m", "login", {400, 1}},
        {"cart", "db", {600, 50}},    {"login", "db", {400, 2}},   {"db", "send", {900, 52}},
        {"send", "items", {300, 50}}, {"send", "users", {350, 2}},
    };
    struct profile graph = empty_trace();
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        add_call(&graph, str_of(calls[i].caller), str_of(calls[i].callee), calls[i].values);
    struct profile tree = tree_from(graph);
    assert_int_equal(tree.nodes.count, 9);
    assert_int_equal(self_value_of(&tree, "m;cart;db;send;items"), 300);
    assert_int_equal(self_value_of(&tree, "m;login;db;send;users"), 350);
    profile_deinit(&tree);
}

TEST(an_estimated_tree_splits_each_metric_in_its_own_proportions)
{
    struct profile graph = empty_trace();
    size_t cpu = profile_add_metric(&graph, STR("cpu"), UNIT_MICROSECONDS);
    add_call(&graph, STR(""), STR("waits"), (int64_t[]){900, 1, 10});
    add_call(&graph, STR(""), STR("works"), (int64_t[]){100, 1, 90});
    add_call(&graph, STR("waits"), STR("shared"), (int64_t[]){900, 1, 10});
    add_call(&graph, STR("works"), STR("shared"), (int64_t[]){100, 1, 90});
    add_call(&graph, STR("shared"), STR("leaf"), (int64_t[]){1000, 2, 100});
    struct profile tree = tree_from(graph);
    struct summary summary;
    assert_ok(summary_init(&summary, &tree));
    assert_int_equal(summary_inclusive(&summary, profile_find_function(&tree, STR("works")))[cpu],
                     90);
    summary_deinit(&summary);
    profile_deinit(&tree);
}

TEST(a_tree_estimated_from_a_cycle_keeps_self_values)
{
    check_and_release(tree_from(trace_of(">m=100 m>a=100 a>b=80 b>a=60")),
                      "m=100/0 a=100/80 b=20/20");
    check_and_release(tree_from(trace_of(">m=10 a>b=5 b>a=5")), "m=10/10 a=0/0 b=0/0");
}

TEST(an_estimated_tree_has_no_negative_self_time)
{
    check_and_release(tree_from(trace_of(">m=100 m>a=50 a>b=52")), "m=100/49 a=51/0 b=51/51");
}

static void assert_same_self_values(const struct profile *graph, const struct profile *tree)
{
    struct summary exact, estimate;
    assert_ok(summary_init(&exact, graph));
    assert_ok(summary_init(&estimate, tree));
    assert_memory_equal(exact.totals, estimate.totals, sizeof exact.totals);
    vector_each (function, &exact.functions)
        assert_memory_equal(summary_self(&exact, *function), summary_self(&estimate, *function),
                            graph->metric_count * sizeof(int64_t));
    summary_deinit(&estimate);
    summary_deinit(&exact);
}

TEST(trees_estimated_from_random_graphs_keep_every_self_value)
{
    for (uint64_t round = 1; round <= 20; round++) {
        uint64_t seed = round;
        struct profile real, graph, tree;
        profile_init(&real, PROFILE_TREE);
        profile_add_metric(&real, METRIC_WALL_TIME, UNIT_MICROSECONDS);
        profile_add_metric(&real, METRIC_CALLS, UNIT_COUNT);
        profile_add_metric(&real, STR("mu"), UNIT_BYTES);
        for (int i = 0; i < 300; i++) {
            char chain[64] = "main", *end = chain + 4;
            for (int depth = (int)(uniform(&seed) * 12); depth > 0; depth--)
                end += sprintf(end, ";%c", 'a' + (int)(uniform(&seed) * 20));
            int64_t values[] = {(int64_t)(uniform(&seed) * (double)round * 10), 1 + i % 3,
                                (int64_t)(uniform(&seed) * 2000) - 1000};
            add_chain(&real, chain, NO_LABELS, values);
        }
        assert_ok(profile_to_graph(&real, &graph));
        assert_ok(profile_to_tree(&graph, &tree));
        assert_same_self_values(&graph, &tree);
        profile_deinit(&tree);
        profile_deinit(&graph);
        profile_deinit(&real);
    }
}

TEST(a_graph_with_countless_paths_gives_a_tree_of_bounded_size)
{
    enum { LAYERS = 60 };
    struct profile graph = empty_trace(), tree;
    add_call(&graph, STR(""), STR("0a"), (int64_t[]){2000000, 1});
    add_call(&graph, STR(""), STR("0b"), (int64_t[]){2000000, 1});
    for (int i = 0; i < LAYERS * 4; i++) {
        char caller[16], callee[16];
        snprintf(caller, sizeof caller, "%d%c", i / 4, "ab"[i % 2]);
        snprintf(callee, sizeof callee, "%d%c", i / 4 + 1, "ab"[i / 2 % 2]);
        add_call(&graph, str_of(caller), str_of(callee), (int64_t[]){1000000, 1});
    }
    assert_ok(profile_to_tree(&graph, &tree));
    assert_in_range(tree.nodes.count, LAYERS * 2, 510000);
    assert_same_self_values(&graph, &tree);
    profile_deinit(&tree);
    profile_deinit(&graph);
}

TEST(a_very_deep_chain_converts_to_a_graph_and_back)
{
    struct profile real = samples_of(""), graph, tree;
    uint32_t node = NO_ID, function = profile_function(&real, STR("f"));
    for (int i = 0; i < 200000; i++)
        node = profile_node(&real, node, function);
    assert_true(profile_add_sample(&real, (struct sample){.node = node, .label_set = NO_LABELS},
                                   (int64_t[]){3}));
    assert_ok(profile_to_graph(&real, &graph));
    assert_ok(profile_to_tree(&graph, &tree));
    assert_int_equal(tree.nodes.count, 200000);
    assert_same_self_values(&graph, &tree);
    profile_deinit(&tree);
    profile_deinit(&graph);
    profile_deinit(&real);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recursive_stack_counts_once_in_a_summary),
        cmocka_unit_test(a_graph_is_summed_by_function),
        cmocka_unit_test(sums_that_overflow_are_refused),
        cmocka_unit_test(a_graph_spells_recursion_as_xhprof_does),
        cmocka_unit_test(a_shared_callee_is_split_among_its_callers_in_proportion),
        cmocka_unit_test(call_counts_put_each_query_under_the_code_that_issues_it),
        cmocka_unit_test(an_estimated_tree_splits_each_metric_in_its_own_proportions),
        cmocka_unit_test(a_tree_estimated_from_a_cycle_keeps_self_values),
        cmocka_unit_test(an_estimated_tree_has_no_negative_self_time),
        cmocka_unit_test(trees_estimated_from_random_graphs_keep_every_self_value),
        cmocka_unit_test(a_graph_with_countless_paths_gives_a_tree_of_bounded_size),
        cmocka_unit_test(a_very_deep_chain_converts_to_a_graph_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
