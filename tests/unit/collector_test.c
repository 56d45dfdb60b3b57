#include "unit.h"

#include <unistd.h>

#include "profile/lines.h"
#include "record/collector.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_brief_processes_share_one_label_and_earlier_ones_keep_theirs),
        cmocka_unit_test(recursion_through_two_lines_keeps_the_tree_small_and_each_line_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
