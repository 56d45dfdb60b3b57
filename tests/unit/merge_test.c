#include "profile/filter.h"
#include "profile/groups.h"
#include "profile/merge.h"
#include "profiles.h"

static void merge_and_release(struct profile *sum, struct profile part)
{
    assert_ok(profile_merge(sum, &part));
    profile_deinit(&part);
}

static struct profile with_fact(struct profile profile, const char *key, const char *value)
{
    profile_set_fact(&profile, str_of(key), str_of(value));
    return profile;
}

static struct profile one_call_measuring(struct str metric, enum unit unit)
{
    struct profile graph = empty_trace();
    profile_add_metric(&graph, metric, unit);
    add_call(&graph, STR(""), STR("main"), (int64_t[]){10, 1, 7});
    return graph;
}

static struct profile three_threads(void)
{
    static const char *const rows[][3] = {
        {"main;poll", "server", "11"}, {"run;read", "io[1]", "12"}, {"run;write", "io[2]", "13"}};
    struct profile tree = samples_of("");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct label labels[] = {{STR("thread"), str_of(rows[i][1])},
                                 {STR("tid"), str_of(rows[i][2])}};
        add_chain(&tree, rows[i][0], profile_label_set(&tree, labels, 2), (int64_t[]){1 << i});
    }
    return tree;
}

TEST(functions_are_merged_by_name)
{
    struct profile sum;
    profile_init(&sum, PROFILE_TREE);
    merge_and_release(&sum, trace_of(">main=10 main>f=4"));
    merge_and_release(&sum, trace_of("main>g=1 main>f=2 >main=5"));
    assert_int_equal(sum.runs, 2);
    assert_int_equal(sum.edges.count, 3);
    assert_functions(&sum, "main=15/8 f=6/6 g=1/1");
    profile_deinit(&sum);
}

TEST(merging_other_units_fails_and_leaves_the_sum_unchanged)
{
    struct profile sum = one_call_measuring(STR("cpu"), UNIT_MICROSECONDS);
    struct profile samples = samples_of("main=1"),
                   finer = one_call_measuring(STR("cpu"), UNIT_NANOSECONDS);
    assert_error(profile_merge(&sum, &samples), "samples (count)");
    assert_error(profile_merge(&sum, &finer), "cpu (nanoseconds)");
    assert_int_equal(sum.runs, 1);
    assert_functions(&sum, "main=10/10");
    profile_deinit(&finer);
    profile_deinit(&samples);
    profile_deinit(&sum);
}

TEST(a_metric_that_some_runs_lack_is_dropped_with_a_note)
{
    struct profile sum = one_call_measuring(STR("cpu"), UNIT_MICROSECONDS);
    merge_and_release(&sum, one_call_measuring(STR("mu"), UNIT_BYTES));
    assert_int_equal(sum.metric_count, 2);
    assert_int_equal(sum.notes.count, 2);
    assert_true(str_starts_with(sum.notes.items[0], STR("the metric 'cpu' is left out")));
    assert_functions(&sum, "main=20/20");
    profile_deinit(&sum);
}

TEST(a_tree_and_a_graph_merge_into_a_graph_in_either_order)
{
    struct profile parts[] = {trace_of(">main=10 main>f=4"), empty_trace()};
    parts[1].shape = PROFILE_TREE;
    add_chain(&parts[1], "main;f", NO_LABELS, (int64_t[]){3, 1});
    for (int first = 0; first < 2; first++) {
        struct profile sum;
        profile_init(&sum, PROFILE_TREE);
        assert_ok(profile_merge(&sum, &parts[first]));
        assert_ok(profile_merge(&sum, &parts[!first]));
        assert_int_equal(sum.shape, PROFILE_GRAPH);
        assert_int_equal(sum.runs, 2);
        assert_functions(&sum, "main=13/6 f=7/7");
        profile_deinit(&sum);
    }
    profile_deinit(&parts[0]);
    profile_deinit(&parts[1]);
}

TEST(merging_keeps_shared_facts_and_adds_up_rounds)
{
    struct profile sum = with_fact(with_fact(samples_of("a=1"), "path", "/a"), "host", "web");
    struct profile part = with_fact(with_fact(samples_of("a=1"), "path", "/b"), "host", "web");
    sum = with_fact(sum, "rounds", "2");
    sum.period_ns = 1;
    part.period_ns = 2;
    merge_and_release(&sum, with_fact(part, "rounds", "3"));
    assert_int_equal(sum.facts.count, 2);
    assert_str(profile_fact(&sum, STR("host")), "web");
    assert_str(profile_fact(&sum, STR("rounds")), "5");
    assert_int_equal(sum.period_ns, 0);
    assert_true(str_contains(sum.notes.items[0], STR("different rates")));
    profile_deinit(&sum);
}

TEST(a_merge_that_overflows_is_an_error)
{
    struct profile sum = samples_of("a=9223372036854775807"), part = samples_of("a=1");
    assert_error(profile_merge(&sum, &part), "64 bits");
    profile_deinit(&part);
    profile_deinit(&sum);
}

/* `labels` is like "thread=io* tid=12". */
static void check_labels(const char *labels, const char *expected)
{
    struct filter filter = {0};
    for (struct str rest = str_of(labels); rest.size;) {
        struct str key = str_next(&rest, '=');
        vector_push(&filter.labels, (struct label){key, str_next(&rest, ' ')});
    }
    struct profile tree = with_fact(three_threads(), "host", "web1"), part;
    assert_ok(filter_by_labels(&filter, &tree, &part));
    assert_functions(&part, expected);
    profile_deinit(&part);
    profile_deinit(&tree);
    filter_deinit(&filter);
}

TEST(a_label_filter_keeps_only_matching_samples)
{
    check_labels("thread=io[1]", "run=2/0 read=2/2");
    check_labels("thread=io", "");
    check_labels("thread=i*[*]", "run=6/0 read=2/2 write=4/4");
    check_labels("thread=13", "run=4/0 write=4/4");
    check_labels("thread=server thread=*2]", "main=1/0 poll=1/1 run=4/0 write=4/4");
    check_labels("thread=io* tid=12 host=web*", "run=2/0 read=2/2");
    check_labels("thread=io* host=db", "");
}

TEST(focus_and_ignore_keep_or_drop_whole_chains)
{
    struct profile tree = samples_of("m;work;read=1 m;work;lock;wait=2 m;idle=4"), part;
    struct filter filter = {0};
    vector_push(&filter.focus, STR("wor"));
    vector_push(&filter.ignore, STR("lock"));
    assert_ok(filter_by_functions(&filter, &tree, &part));
    assert_functions(&part, "m=1/0 work=1/0 read=1/1");
    profile_deinit(&part);
    profile_deinit(&tree);
    filter_deinit(&filter);
}

TEST(groups_split_by_label_and_by_fact)
{
    struct groups groups = {.key = STR("thread")};
    struct profile parts[] = {three_threads(), with_fact(samples_of("main=8"), "thread", "server"),
                              samples_of("x=1")};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        assert_ok(groups_add(&groups, &parts[i]));
        profile_deinit(&parts[i]);
    }
    assert_int_equal(groups.list.count, 4);
    assert_str(groups.list.items[0].value, "server");
    assert_functions(&groups.list.items[0].profile, "main=9/8 poll=1/1");
    assert_str(groups.list.items[3].value, "");
    groups_deinit(&groups);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_merged_by_name),
        cmocka_unit_test(merging_other_units_fails_and_leaves_the_sum_unchanged),
        cmocka_unit_test(a_metric_that_some_runs_lack_is_dropped_with_a_note),
        cmocka_unit_test(a_tree_and_a_graph_merge_into_a_graph_in_either_order),
        cmocka_unit_test(merging_keeps_shared_facts_and_adds_up_rounds),
        cmocka_unit_test(a_merge_that_overflows_is_an_error),
        cmocka_unit_test(a_label_filter_keeps_only_matching_samples),
        cmocka_unit_test(focus_and_ignore_keep_or_drop_whole_chains),
        cmocka_unit_test(groups_split_by_label_and_by_fact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
