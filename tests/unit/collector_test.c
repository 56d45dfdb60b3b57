#include "unit.h"

#include <unistd.h>

#include "base/clock.h"
#include "process/task.h"
#include "profile/lines.h"
#include "record/busy_streak.h"
#include "record/collector.h"
#include "record/glance.h"

static void push_call(struct thread_stack *stack, uint32_t line)
{
    vector_push(&stack->frames, (struct frame){.kind = FRAME_PHP,
                                               .function = STR("walk"),
                                               .file = STR("Command line code"),
                                               .first_line = 1,
                                               .line = line});
}

static struct sample collect(struct collector *collector, const struct thread_stack *stack,
                             pid_t pid)
{
    struct probe thread = {.pid = pid, .tid = getpid()};
    struct sample sample = collector_classify(collector, stack, &thread, STR("php"));
    collector_count(collector, sample);
    return sample;
}

static struct str pid_of(const struct profile *profile, struct sample sample)
{
    return label_set_value(&profile->label_sets.items[sample.label_set], STR("pid"));
}

TEST(endless_brief_processes_share_one_label_and_earlier_ones_keep_theirs)
{
    enum { PROCESSES = 20000 };
    struct collector collector;
    collector_init(&collector, false, NULL);
    const struct profile *profile = &collector.profile;
    struct thread_stack stack = {.running = true};
    push_call(&stack, 2);
    for (pid_t pid = 1; pid < PROCESSES; pid++)
        collect(&collector, &stack, pid);

    assert_str(pid_of(profile, collect(&collector, &stack, PROCESSES)), "(other)");
    assert_str(pid_of(profile, collect(&collector, &stack, 7)), "7");
    assert_in_range(profile->label_sets.count, 1000, 1010);
    thread_stack_deinit(&stack);
    collector_deinit(&collector);
}

/* As a walk of a binary tree does, it calls itself from lines 2 and 3 in every order. */
TEST(recursion_through_two_lines_keeps_the_tree_small_and_each_line_exact)
{
    enum { DEPTH = 17, STACKS = 1 << DEPTH, LEAF_LINE = 4 };
    struct collector collector;
    collector_init(&collector, false, NULL);
    const struct profile *profile = &collector.profile;
    struct thread_stack stack = {.running = true};
    for (uint32_t turns = 0; turns < STACKS; turns++) {
        stack.frames.count = 0;
        push_call(&stack, LEAF_LINE);
        for (int level = 0; level < DEPTH; level++)
            push_call(&stack, 2 + (turns >> level & 1));
        collect(&collector, &stack, 1);
    }
    assert_in_range(profile->nodes.count, 1, STACKS / 4);

    struct line_table table;
    line_table_init(&table, profile);
    int64_t inclusive[LEAF_LINE + 1] = {0};
    for (size_t i = 0; i < table.lines.count; i++)
        inclusive[table.lines.items[i].number] = table.sums.inclusive[i];
    assert_int_equal(inclusive[2], STACKS - 1);
    assert_int_equal(inclusive[3], STACKS - 1);
    assert_int_equal(inclusive[LEAF_LINE], STACKS);
    line_table_deinit(&table);
    thread_stack_deinit(&stack);
    collector_deinit(&collector);
}

TEST(a_hole_is_closed_only_if_the_thread_stayed_awake_and_in_its_call)
{
    struct profile profile;
    profile_init(&profile, PROFILE_TREE);
    uint32_t loop = profile_node(&profile, NO_ID, profile_function(&profile, STR("loop")));
    uint32_t job = profile_node(&profile, loop, profile_function(&profile, STR("job")));
    uint32_t step = profile_node(&profile, job, profile_function(&profile, STR("step")));
    struct thread_stack stack = {.running = true, .time_ns = NS_PER_SECOND};
    pid_t tid = gettid();
    struct busy_streak streak;
    /* A page fault may make this thread sleep too. */
    for (int tries = 0;; tries++) {
        assert_in_range(tries, 0, 100);
        streak = (struct busy_streak){0};
        assert_false(busy_streak_goes_on(&streak, &profile, tid, &stack, job));
        /* The job began only three samples ago. */
        for (int i = 0; i < 6; i++)
            busy_streak_add(&streak, tid, &stack, i < 3 ? loop : i % 2 ? job : step);
        if (busy_streak_goes_on(&streak, &profile, tid, &stack, step))
            break;
    }
    assert_false(busy_streak_goes_on(&streak, &profile, tid, &stack, loop));
    for (struct task_status status;
         task_read_status(tid, &status) && status.voluntary_switches == streak.sleeps;)
        usleep(1000);
    assert_false(busy_streak_goes_on(&streak, &profile, tid, &stack, step));
    profile_deinit(&profile);
}

TEST(a_stack_after_spared_rounds_stands_for_its_request_from_the_start)
{
    const int64_t period_ns = 100 * NS_PER_SECOND, age_ns = 2 * period_ns;
    struct thread_stack stack = {.time_ns = monotonic_ns(), .php.state = PHP_RUNNING};
    stack.php.request.start_ns = clock_ns(CLOCK_REALTIME) - age_ns;
    struct glance glance = {0};
    assert_int_equal(glance_stack_start(&glance, &stack, period_ns), stack.time_ns);
    glance.was_spared = true;
    assert_in_range(stack.time_ns - glance_stack_start(&glance, &stack, period_ns),
                    age_ns - period_ns / 2, age_ns + period_ns / 2);
    /* A request that old began during a hole, and nothing is known of its first part. */
    assert_int_equal(glance_stack_start(&glance, &stack, period_ns / 10), stack.time_ns);
}

TEST(endless_readings_of_memory_get_coarser_and_keep_each_threads_last_level)
{
    struct time_log log = {.most_runs = 100};
    uint32_t busy = time_log_thread(&log, 1, 1, STR("")),
             still = time_log_thread(&log, 2, 2, STR(""));
    for (int64_t i = 0; i < 10000; i++) {
        time_log_add_sampled_memory(&log, (struct time_memory){i * NS_PER_MS, 1000 << i % 2, busy});
        time_log_add_sampled_memory(&log, (struct time_memory){i * NS_PER_MS, 7000 + i % 2, still});
    }
    assert_in_range(log.memory.count, 20, 100);
    assert_int_equal(vector_last(&log.memory)->bytes, 2000);
    vector_each (memory, &log.memory)
        assert_int_equal(memory->thread == still, memory == &log.memory.items[1]);
    assert_int_equal(log.memory.items[1].bytes, 7000);
    time_log_deinit(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_brief_processes_share_one_label_and_earlier_ones_keep_theirs),
        cmocka_unit_test(recursion_through_two_lines_keeps_the_tree_small_and_each_line_exact),
        cmocka_unit_test(a_hole_is_closed_only_if_the_thread_stayed_awake_and_in_its_call),
        cmocka_unit_test(a_stack_after_spared_rounds_stands_for_its_request_from_the_start),
        cmocka_unit_test(endless_readings_of_memory_get_coarser_and_keep_each_threads_last_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
