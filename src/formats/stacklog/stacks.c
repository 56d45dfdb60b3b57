#include "formats/stacklog/stacks.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/io/stack_builder.h"
#include "formats/io/thread_stacks.h"
#include "formats/io/time_stamps.h"

void log_stacks_init(struct log_stacks *stacks)
{
    *stacks = (struct log_stacks){.current.threads = 1};
    thread_stacks_init(&stacks->profile);
}

void log_stacks_deinit(struct log_stacks *stacks)
{
    profile_deinit(&stacks->profile);
    vector_deinit(&stacks->locations);
    buffer_deinit(&stacks->pid);
    log_dates_deinit(&stacks->dates);
}

void log_problem_add(struct log_problem *problem, uint64_t count, uint64_t line)
{
    if (problem->count == 0)
        problem->first_line = line;
    problem->count += count;
}

static struct error *push_unknown(struct log_stacks *stacks)
{
    return push_frame(&stacks->locations,
                      thread_stacks_frame(&stacks->profile, &(struct logged_frame){0}));
}

static struct error *count_stack(struct log_stacks *stacks, const struct log_stack *stack)
{
    struct sample sample = {.label_set = stack->labels};
    location_chain root_first = stacks->locations; /* once they have been added */
    struct error *error =
        thread_stacks_add(&stacks->profile, &stacks->locations, sample, stack->threads);
    struct log_date date = stack->frames ? stack->date : stacks->dates.last;
    if (!error && date.line && stack->threads == 1)
        log_dates_use(&stacks->dates, date, &stacks->profile,
                      sample_of_located_stack(&stacks->profile, &root_first, sample));
    return error;
}

struct error *log_stacks_end(struct log_stacks *stacks, uint32_t root)
{
    struct log_stack stack = stacks->current;
    stacks->current = (struct log_stack){.threads = 1};
    if (stack.frames == 0 && (root == NO_ID || !stack.heading_line)) {
        log_problem_add(&stacks->frameless, stack.heading_line && !stack.ends_unread,
                        stack.heading_line);
        return NULL;
    }
    bool was_expected = stacks->expects_lone_frame;
    /* After all threads' stacks, some versions of gdb show the current frame once more. */
    stacks->expects_lone_frame = stack.heading_line && stack.dialect == DIALECT_GDB;
    if (stack.frames == 1 && !stack.heading_line && (was_expected || stack.lacks_leaf)) {
        log_problem_add(&stacks->unread, !was_expected, stack.first_line);
        stacks->locations.count = 0;
        return NULL;
    }
    log_problem_add(&stacks->gaps, stack.lacks_leaf, stack.first_line);
    struct error *error = stack.ends_unread ? push_unknown(stacks) : NULL;
    if (!error && root != NO_ID)
        error = push_frame(&stacks->locations, root);
    return error ? error : count_stack(stacks, &stack);
}

struct error *log_stacks_heading(struct log_stacks *stacks, const struct log_line *heading,
                                 uint64_t line)
{
    /* Others show it before them. */
    stacks->expects_lone_frame |=
        heading->dialect == DIALECT_GDB && stacks->current.dialect == DIALECT_GDB;
    struct error *error = log_stacks_end(stacks, NO_ID);
    stacks->expects_lone_frame = false;
    if (heading->kind == LINE_PROCESS || heading->dialect == DIALECT_GDB)
        stacks->pid.size = 0;
    if (heading->kind == LINE_PROCESS) {
        buffer_append(&stacks->pid, heading->id);
        return error;
    }
    /* A heading that stands for several threads gets no id. */
    struct thread_labels labels = {.name = heading->name};
    if (heading->thread_count == 1)
        labels = (struct thread_labels){buffer_str(&stacks->pid), heading->id, heading->name};
    /* "Thread 812" alone could come from any tool, but only xhstack writes it below a process's
     * heading. */
    bool is_nameless = heading->dialect == DIALECT_UNKNOWN && stacks->pid.size;
    stacks->current =
        (struct log_stack){.dialect = is_nameless ? DIALECT_XHSTACK : heading->dialect,
                           .heading_line = line,
                           .labels = thread_stacks_labels(&stacks->profile, labels),
                           .threads = heading->thread_count};
    return error;
}

/* Puts one unknown function in place of missing frames. Without it, the frames on either side would
 * seem to have called each other. */
static struct error *bridge_gap(struct log_stacks *stacks, uint64_t line)
{
    struct log_stack *stack = &stacks->current;
    if (!stack->ends_unread && stack->frames == 0)
        stack->lacks_leaf = true;
    else if (!stack->ends_unread)
        log_problem_add(&stacks->gaps, 1, line);
    return push_unknown(stacks);
}

struct error *log_stacks_frame(struct log_stacks *stacks, struct log_known_frame known,
                               uint64_t line)
{
    struct log_stack *stack = &stacks->current;
    struct error *error = known.number < stack->next_number ? log_stacks_end(stacks, NO_ID) : NULL;
    if (!error && known.number > stack->next_number)
        error = bridge_gap(stacks, line);
    if (error)
        return error;
    if (stack->frames++ == 0) {
        stack->first_line = line;
        stack->date = stacks->dates.last;
    }
    log_problem_add(&stacks->unread, stack->strays.count, stack->strays.first_line);
    stack->strays.count = 0;
    stack->dialect = known.dialect;
    stack->next_number = known.number + 1;
    stack->address_size = known.address_size;
    stack->ends_unread = false;
    return push_frame(&stacks->locations, known.location);
}

struct error *log_stacks_unread_frame(struct log_stacks *stacks, uint32_t number, uint64_t line)
{
    struct error *error =
        number == 0 && stacks->current.frames ? log_stacks_end(stacks, NO_ID) : NULL;
    log_problem_add(&stacks->unread, 1, line);
    stacks->current.ends_unread |= number == stacks->current.next_number;
    return error;
}

void log_stacks_warn(const struct log_stacks *stacks, const char *file, struct warnings *warnings)
{
    const struct {
        struct log_problem problem;
        const char *noun, *words;
    } all[] = {
        {stacks->unread, "line", "looked like part of a stack, but could not be understood"},
        {stacks->gaps, "stack", "had frames missing, shown as ??"},
        {stacks->given_up, "stack", "ended before the root, where gdb stopped"},
        {stacks->cut, "stack", "ended before the root, cut where eu-stack stopped"},
        {stacks->frameless, "thread", "had no frames"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
        uint64_t count = all[i].problem.count;
        if (count)
            warnings_add(warnings, "%s: %" PRIu64 " %s%s %s (%s line %" PRIu64 ")", file, count,
                         all[i].noun, plural(count), all[i].words, count > 1 ? "first at" : "at",
                         all[i].problem.first_line);
    }
}
