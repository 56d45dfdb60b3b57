#include "unit.h"

#include "record/schedule.h"

enum { PERIOD = 1000, START = 5000, ROUNDS = 40000 };

TEST(each_round_falls_in_its_own_slot_and_any_part_of_it_is_as_likely)
{
    struct schedule schedule;
    schedule_init(&schedule, PERIOD);
    schedule_restart(&schedule, START);
    int quarters[4] = {0};
    for (int64_t round = 1; round <= ROUNDS; round++) {
        int64_t last_ns = schedule.due_ns;
        assert_int_equal(schedule_advance(&schedule, last_ns), 0);
        assert_in_range(schedule.due_ns - last_ns, PERIOD / 2, PERIOD * 3 / 2);
        int64_t offset = schedule.due_ns - START - round * PERIOD;
        assert_in_range(offset, 0, PERIOD - 1);
        quarters[offset * 4 / PERIOD]++;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(quarters[i], ROUNDS / 5, ROUNDS * 3 / 10);
}

TEST(slots_that_pass_are_counted_and_not_made_up_for)
{
    struct schedule schedule;
    schedule_init(&schedule, PERIOD);
    schedule_restart(&schedule, START);
    assert_int_equal(schedule_advance(&schedule, START + 4 * PERIOD + 1), 3);
    assert_in_range(schedule.due_ns, START + 4 * PERIOD, START + 5 * PERIOD - 1);
}

TEST(with_no_period_nothing_is_missed)
{
    struct schedule schedule;
    schedule_init(&schedule, 0);
    assert_int_equal(schedule_advance(&schedule, START), 0);
    assert_true(schedule_wait(&schedule, INT64_MAX));
    assert_false(schedule_wait(&schedule, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_falls_in_its_own_slot_and_any_part_of_it_is_as_likely),
        cmocka_unit_test(slots_that_pass_are_counted_and_not_made_up_for),
        cmocka_unit_test(with_no_period_nothing_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
