#include "capture/snapshot.h"

enum {
    DEFAULT_DEPTH = 64 << 10,
    GREATEST_DEPTH = 128 << 20,
    DEPTH_GROWTH = 16,   /* steep, since each step costs the thread another copy */
    MOST_RECORDS = 1024, /* to follow, as they may form a loop */
};

static size_t read_span(const struct snapshot *snapshot, const struct memory_span *span)
{
    size_t best = 0;
    for (size_t i = 0; i < snapshot->window_count && best < span->size; i++) {
        const struct memory_span *window = &snapshot->windows[i];
        uint64_t offset = span->address - window->address;
        if (offset >= window->size || window->size - offset <= best)
            continue;
        best = window->size - offset < span->size ? window->size - offset : span->size;
        memcpy(span->bytes, (const char *)window->bytes + offset, best);
    }
    return best;
}

static size_t read_copy(struct memory *memory, const struct memory_span *spans, size_t count)
{
    const struct snapshot *snapshot = container_of(memory, struct snapshot, memory);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = read_span(snapshot, &spans[i]);
        total += size;
        if (size < spans[i].size)
            break;
    }
    return total;
}

void snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){.memory = {read_copy}, .arch = arch_of_host()};
}

void snapshot_deinit(struct snapshot *snapshot)
{
    kernel_stack_deinit(&snapshot->kernel);
    vector_deinit(&snapshot->chain.returns);
    buffer_deinit(&snapshot->storage);
}

size_t stack_plan_depth(const struct stack_plan *plan)
{
    return plan->depth ? plan->depth : DEFAULT_DEPTH;
}

size_t stack_plan_other_stacks(const struct stack_plan *plan)
{
    return plan->other_stacks_seen < MOST_OTHER_STACKS ? plan->other_stacks_seen
                                                       : MOST_OTHER_STACKS;
}

void snapshot_prepare(struct snapshot *snapshot, const struct stack_plan *plan)
{
    size_t windows = 1 + plan->follows_frame_pointer + stack_plan_other_stacks(plan);
    snapshot->window_count = snapshot->chain.returns.count = 0;
    buffer_reserve(&snapshot->storage, stack_plan_depth(plan) * windows);
}

/* Keeps within the stack's own mapping: reading a neighbour would fault its pages in. */
static void copy_window(struct snapshot *snapshot, uint64_t address, size_t below, size_t size,
                        const struct maps *maps, struct memory *source)
{
    struct memory_span *window = &snapshot->windows[snapshot->window_count];
    *window = (struct memory_span){address - below, size,
                                   snapshot->storage.data + snapshot->window_count * size};
    snapshot->window_count++;

    const struct mapping *mapping = maps_find(maps, address);
    if (mapping && address - mapping->start < below)
        window->address = mapping->start;
    if (mapping && mapping->end - window->address < size)
        window->size = mapping->end - window->address;
    window->size = source->read(source, window, 1);
}

/* Copies from the first frame record that is outside the copy, if there is one. */
static void follow_frame_pointer(struct snapshot *snapshot, const struct maps *maps,
                                 struct memory *source)
{
    uint64_t record = snapshot->registers.values[snapshot->arch->fp], next[2];
    for (size_t left = MOST_RECORDS; memory_read(&snapshot->memory, record, sizeof next, next);) {
        if (--left == 0)
            return;
        record = next[0];
    }
    const struct mapping *mapping = maps_find(maps, record);
    if (mapping && mapping->writable && !mapping->inode)
        copy_window(snapshot, record, OTHER_STACK_SLACK, snapshot->depth, maps, source);
}

void snapshot_copy_stack(struct snapshot *snapshot, const struct stack_plan *plan,
                         const struct maps *maps, struct memory *source)
{
    snapshot_prepare(snapshot, plan);
    const struct arch *arch = snapshot->arch;
    size_t depth = snapshot->depth = stack_plan_depth(plan);
    snapshot->can_go_deeper = true;
    copy_window(snapshot, snapshot->registers.values[arch->sp], arch->red_zone, depth, maps,
                source);
    for (size_t i = 0; i < stack_plan_other_stacks(plan); i++)
        copy_window(snapshot, plan->other_stacks[i], OTHER_STACK_SLACK, depth, maps, source);
    if (plan->follows_frame_pointer)
        follow_frame_pointer(snapshot, maps, source);
}

bool stack_plan_widen(struct stack_plan *plan, const struct snapshot *snapshot,
                      const struct maps *maps, uint64_t sp, uint64_t address)
{
    const struct mapping *mapping = maps_find(maps, address);
    if (!mapping || !mapping->readable || !mapping->writable)
        return false;

    size_t depth = stack_plan_depth(plan);
    for (size_t i = 0; i < snapshot->window_count; i++) {
        const struct memory_span *window = &snapshot->windows[i];
        uint64_t distance = address - window->address;
        if (window->size < snapshot->depth || window->address + window->size <= mapping->start ||
            distance >= GREATEST_DEPTH || sp - window->address > window->size)
            continue;
        if (!snapshot->can_go_deeper)
            return false;
        do
            depth = depth * DEPTH_GROWTH < GREATEST_DEPTH ? depth * DEPTH_GROWTH : GREATEST_DEPTH;
        while (depth <= distance);
        plan->depth = depth;
        return true;
    }
    plan->other_stacks[plan->other_stacks_seen++ % MOST_OTHER_STACKS] = address;
    return true;
}

void stack_plan_narrow(struct stack_plan *plan, const struct snapshot *snapshot, uint64_t used)
{
    for (size_t i = 0; i < snapshot->window_count; i++)
        if (snapshot->windows[i].size > DEFAULT_DEPTH + used * DEPTH_GROWTH)
            *plan = (struct stack_plan){0};
}
