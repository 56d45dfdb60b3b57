#include "unit.h"

#include "watch/onset.h"

/* In periods, which last one nanosecond. */
enum { USUAL_SINCE = 50, SINCE = 100, NOW = 105 };
enum { WORKER, OTHER };

static struct profile empty_ring(void)
{
    struct profile ring;
    profile_init(&ring, PROFILE_TREE);
    profile_add_metric(&ring, METRIC_SAMPLES, UNIT_COUNT);
    ring.period_ns = 1;
    time_log_thread(&ring.log, 1, 1, STR("worker"));
    time_log_thread(&ring.log, 1, 2, STR("other"));
    return ring;
}

/* Adds a run in this line of a function that `main` called. */
static void add_run(struct profile *ring, struct str function, uint32_t line, struct time_run run)
{
    uint32_t root = profile_node(ring, NO_ID, profile_function(ring, STR("main")));
    struct profile_location location = {.function = profile_function(ring, function), .line = line};
    uint32_t node = profile_node_at(ring, root, profile_add_location(ring, &location));
    run.sample = profile_sample_row(ring, (struct sample){.node = node, .label_set = NO_LABELS});
    run.count = 1;
    time_log_add(&ring->log, run);
}

/* Samples of the worker, which goes back and forth between two lines. */
static void add_work(struct profile *ring, struct str function, int64_t since, int64_t until)
{
    for (int64_t at = since; at < until; at++)
        add_run(ring, function, 1 + at % 2, (struct time_run){.start_ns = at, .length_ns = 1});
}

static bool take_verdict(struct profile *ring)
{
    bool is_possible = onset_is_possible(ring, USUAL_SINCE, SINCE, NOW);
    profile_deinit(ring);
    return is_possible;
}

TEST(nothing_begins_while_a_thread_does_what_it_did_all_along)
{
    struct profile ring = empty_ring();
    add_work(&ring, STR("quick"), 0, NOW);
    assert_false(take_verdict(&ring));
}

TEST(a_new_call_is_noticed_though_it_moves_from_line_to_line)
{
    struct profile ring = empty_ring();
    add_work(&ring, STR("quick"), 0, SINCE);
    add_work(&ring, STR("slow"), SINCE, NOW);
    assert_true(take_verdict(&ring));
}

TEST(a_long_wait_is_noticed_after_short_ones_in_the_same_call)
{
    struct profile ring = empty_ring();
    for (int64_t at = 0; at <= SINCE; at++)
        add_run(&ring, STR("read"), 1,
                (struct time_run){
                    .start_ns = at, .length_ns = at < SINCE ? 1 : NOW - SINCE, .entered = 1});
    assert_true(take_verdict(&ring));
}

TEST(an_old_run_of_another_thread_at_the_end_of_the_log_hides_nothing)
{
    struct profile ring = empty_ring();
    add_work(&ring, STR("quick"), 0, SINCE);
    add_run(&ring, STR("slow"), 1, (struct time_run){.start_ns = SINCE, .length_ns = NOW - SINCE});
    add_run(&ring, STR("quick"), 1, (struct time_run){.thread = OTHER, .length_ns = 1});
    assert_true(take_verdict(&ring));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_begins_while_a_thread_does_what_it_did_all_along),
        cmocka_unit_test(a_new_call_is_noticed_though_it_moves_from_line_to_line),
        cmocka_unit_test(a_long_wait_is_noticed_after_short_ones_in_the_same_call),
        cmocka_unit_test(an_old_run_of_another_thread_at_the_end_of_the_log_hides_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
