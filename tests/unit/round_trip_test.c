/* Seeded random profiles, written and read again. */
#include "formats.h"

enum { SEEDS = 60 };

static size_t below(uint64_t *seed, size_t limit)
{
    return (size_t)(uniform(seed) * (double)limit);
}

/* How many of the pieces below a format can hold in a name. */
enum alphabet { PLAIN = 12, ANY_TEXT = 21, ANY_BYTES = 23 };

static uint32_t random_function(uint64_t *seed, enum alphabet alphabet, struct profile *profile)
{
    static const struct str pieces[] = {
        STR_INIT("get"),  STR_INIT("Cache::"), STR_INIT("é"),   STR_INIT("<int, long>"),
        STR_INIT("()"),   STR_INIT("_"),       STR_INIT("7"),   STR_INIT("{closure}"),
        STR_INIT("日本"), STR_INIT("a b"),     STR_INIT("😀"),   STR_INIT("&&"),
        STR_INIT("\""),   STR_INIT("'"),       STR_INIT("\\"),  STR_INIT(";"),
        STR_INIT("\n"),   STR_INIT("\0"),      STR_INIT("}"),   STR_INIT("\";i:1;"),
        STR_INIT("="),    STR_INIT("\xff"),    STR_INIT("\r\n")};
    struct buffer name = {0};
    buffer_append_byte(&name, 'f');
    for (size_t count = below(seed, 4); count > 0; count--)
        buffer_append(&name, pieces[below(seed, alphabet)]);
    uint32_t function = profile_function(profile, buffer_str(&name));
    buffer_deinit(&name);
    return function;
}

static struct profile random_tree(uint64_t seed, enum alphabet alphabet, bool with_extras)
{
    struct profile tree = samples_of("");
    if (with_extras)
        profile_add_metric(&tree, STR("mu"), UNIT_BYTES);
    for (size_t count = 1 + below(&seed, 40); count > 0; count--) {
        uint32_t node =
            below(&seed, 4) && tree.nodes.count ? (uint32_t)below(&seed, tree.nodes.count) : NO_ID;
        uint32_t function = random_function(&seed, alphabet, &tree);
        struct sample sample = {.node = profile_node(&tree, node, function)};
        if (with_extras && below(&seed, 2)) {
            profile_place_function(&tree, function, STR("src/é.c"), (uint32_t)below(&seed, 999));
            struct label label = {STR("thread"), profile_name(&tree, function)};
            sample.label_set = profile_label_set(&tree, &label, 1);
        }
        int64_t values[] = {1 + (int64_t)below(&seed, 1000),
                            (int64_t)below(&seed, 1L << 50) - (1L << 49)};
        profile_add_sample(&tree, sample, values);
    }
    return tree;
}

static struct profile random_trace(uint64_t seed, enum alphabet alphabet)
{
    struct profile graph = empty_trace();
    profile_add_metric(&graph, STR("mu"), UNIT_BYTES);
    struct edge edge = {NO_ID, profile_function(&graph, STR("main()"))};
    for (size_t count = 1 + below(&seed, 40); count > 0; count--) {
        int64_t values[] = {(int64_t)below(&seed, 1L << 55), 1 + (int64_t)below(&seed, 99),
                            (int64_t)below(&seed, 1 << 30) - (1 << 29)};
        profile_add_edge(&graph, edge, values);
        edge.caller = (uint32_t)below(&seed, graph.functions.count);
        edge.callee = random_function(&seed, alphabet, &graph);
    }
    return graph;
}

static uint32_t same_function(const struct profile *from, uint32_t function, struct profile *in)
{
    if (function == NO_ID)
        return NO_ID;
    const struct function *expected = &from->functions.items[function];
    uint32_t found = profile_find_function(in, expected->name);
    assert_int_not_equal(found, NO_ID);
    assert_true(str_equal(in->functions.items[found].file, expected->file));
    assert_int_equal(in->functions.items[found].line, expected->line);
    return found;
}

/* Subtracts each of `expected`'s rows from `actual`, which must then be all zeroes. */
static void assert_same_rows(const struct profile *expected, struct profile *actual)
{
    assert_int_equal(actual->shape, expected->shape);
    assert_int_equal(actual->metric_count, expected->metric_count);
    for (size_t i = 0; i < expected->metric_count; i++) {
        assert_true(str_equal(actual->metrics[i].name, expected->metrics[i].name));
        assert_int_equal(actual->metrics[i].unit, expected->metrics[i].unit);
    }
    function_chain chain = {0};
    for (size_t row = 0; row < expected->samples.count + expected->edges.count; row++) {
        int64_t values[PROFILE_MAX_METRICS];
        for (size_t i = 0; i < expected->metric_count; i++)
            values[i] = -profile_values(expected, row)[i];
        if (expected->shape == PROFILE_GRAPH) {
            struct edge edge = expected->edges.items[row];
            edge = (struct edge){same_function(expected, edge.caller, actual),
                                 same_function(expected, edge.callee, actual)};
            profile_add_edge(actual, edge, values);
            continue;
        }
        struct sample sample = expected->samples.items[row];
        struct label_set set = expected->label_sets.items[sample.label_set];
        profile_chain(expected, sample.node, &chain);
        sample = (struct sample){.node = NO_ID,
                                 .label_set = profile_label_set(actual, set.labels, set.count)};
        vector_each (function, &chain)
            sample.node =
                profile_node(actual, sample.node, same_function(expected, *function, actual));
        profile_add_sample(actual, sample, values);
    }
    vector_deinit(&chain);
    vector_each (value, &actual->values)
        assert_int_equal(*value, 0);
}

/* Releases `bytes` and `expected`. */
static void assert_reads_as(struct buffer bytes, struct profile *expected)
{
    struct outcome outcome;
    read_bytes(buffer_str(&bytes), &outcome);
    assert_ok(outcome.error);
    assert_same_rows(expected, &outcome.sum);
    outcome_deinit(&outcome);
    buffer_deinit(&bytes);
    profile_deinit(expected);
}

TEST(pprof_keeps_stacks_labels_and_places)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile tree = random_tree(seed, ANY_TEXT, true);
        assert_reads_as(written_as("pprof", &tree), &tree);
    }
}

TEST(folded_files_keep_stacks)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile tree = random_tree(seed, PLAIN, false);
        assert_reads_as(written_as("folded", &tree), &tree);
    }
}

TEST(run_files_and_json_keep_edges)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile graph = random_trace(seed, ANY_BYTES);
        assert_reads_as(written_as("xhprof", &graph), &graph);
        graph = random_trace(seed, ANY_TEXT);
        assert_reads_as(written_as("json", &graph), &graph);
    }
}

static struct buffer as_stack_log(const struct profile *tree, uint64_t seed)
{
    static const char *const endings[] = {"()", "() from /lib/a b.so",
                                          "(n=1, s=0x1 \") (\") at a.c:1",
                                          "(n=1,\n    c=41 ')')\n    from /lib/a.so"};
    struct buffer log = {0};
    function_chain chain = {0};
    for (size_t row = 0; row < tree->samples.count; row++) {
        profile_chain(tree, tree->samples.items[row].node, &chain);
        long long others = *profile_values(tree, row) - 1;
        buffer_printf(&log, others ? "Thread 2 (LWP 9) and %lld more:\n" : "Thread 2 (LWP 9):\n",
                      others);
        for (size_t i = 0; i < chain.count; i++)
            buffer_printf(&log, "#%-2zu %s%.*s %s\n", i, below(&seed, 2) ? "0x4e1517 in " : "",
                          STR_ARG(profile_name(tree, chain.items[chain.count - 1 - i])),
                          endings[below(&seed, ARRAY_SIZE(endings))]);
    }
    vector_deinit(&chain);
    return log;
}

TEST(stack_logs_keep_stacks)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile tree = random_tree(seed, PLAIN, false);
        struct buffer log = as_stack_log(&tree, seed), folded = written_as("folded", &tree);
        assert_reads(buffer_str(&log), "folded", buffer_c_string(&folded), NULL);
        buffer_deinit(&folded);
        buffer_deinit(&log);
        profile_deinit(&tree);
    }
}

TEST(pprof_keeps_runs_times_facts_and_notes)
{
    struct profile tree = samples_of("main;f=3");
    tree.estimated = true;
    tree.runs = 12;
    tree.start_ns = 1772529247250000000;
    tree.duration_ns = 5000;
    tree.period_ns = 10101010;
    profile_set_fact(&tree, STR("path"), STR("/a=b"));
    profile_add_note(&tree, STR("12 rounds were missed"));
    struct buffer bytes = written_as("pprof", &tree);

    struct outcome read;
    read_bytes(buffer_str(&bytes), &read);
    assert_true(read.sum.estimated);
    assert_int_equal(read.sum.runs, 12);
    assert_int_equal(read.sum.start_ns, tree.start_ns);
    assert_int_equal(read.sum.duration_ns, 5000);
    assert_int_equal(read.sum.period_ns, 10101010);
    assert_str(profile_fact(&read.sum, STR("path")), "/a=b");
    assert_str(read.sum.notes.items[0], "12 rounds were missed");
    outcome_deinit(&read);
    buffer_deinit(&bytes);
    profile_deinit(&tree);
}

TEST(reading_runs_straight_into_a_sum_equals_merging_them)
{
    struct outcome direct, merged;
    outcome_init(&direct);
    outcome_init(&merged);
    merged.sink.sum = NULL;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile graph = random_trace(seed / 3, ANY_BYTES);
        struct buffer bytes = written_as("xhprof", &graph);
        assert_ok(format_read_bytes(buffer_str(&bytes), "run", &direct.sink));
        assert_ok(format_read_bytes(buffer_str(&bytes), "run", &merged.sink));
        buffer_deinit(&bytes);
        profile_deinit(&graph);
    }
    assert_int_equal(direct.sum.runs, SEEDS);
    assert_same_rows(&merged.sum, &direct.sum);
    outcome_deinit(&merged);
    outcome_deinit(&direct);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_keeps_stacks_labels_and_places),
        cmocka_unit_test(pprof_keeps_runs_times_facts_and_notes),
        cmocka_unit_test(folded_files_keep_stacks),
        cmocka_unit_test(run_files_and_json_keep_edges),
        cmocka_unit_test(stack_logs_keep_stacks),
        cmocka_unit_test(reading_runs_straight_into_a_sum_equals_merging_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
