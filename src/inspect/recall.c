#include "inspect/recall.h"

#include "base/hash.h"

enum { MOST_STACKS = 32 };

static uint64_t fingerprint(const struct native_stack *stack, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[] = {hash, stack->frames.items[i].pc, stack->frames.items[i].sp};
        hash = hash_bytes(words, sizeof words);
    }
    return hash;
}

static struct recalled_stack summarize(const struct registers *registers,
                                       const struct native_stack *stack)
{
    size_t count = stack->frames.count;
    return (struct recalled_stack){*registers, count, fingerprint(stack, count), stack->end};
}

/* A stack that went beyond its copy may go on in a longer one, which saves a second stop. */
static bool matches(const struct recalled_stack *recalled, const struct native_stack *stack)
{
    size_t count = recalled->frame_count;
    if (stack->frames.count < count || fingerprint(stack, count) != recalled->fingerprint)
        return false;
    if (recalled->end == UNWIND_NEEDS_MEMORY)
        return stack->end == UNWIND_ROOT || stack->end == UNWIND_NEEDS_MEMORY;
    return stack->end == recalled->end && stack->frames.count == count;
}

void recall_deinit(struct recall *recall)
{
    vector_deinit(&recall->stacks);
}

void recall_remember(struct recall *recall, const struct registers *registers,
                     const struct native_stack *stack)
{
    struct recalled_stack recalled = summarize(registers, stack);
    if (recall->stacks.count < MOST_STACKS)
        vector_push(&recall->stacks, recalled);
    else
        recall->stacks.items[recall->next_to_replace++ % MOST_STACKS] = recalled;
}

bool recall_unwind(struct recall *recall, struct address_space *space, struct snapshot *snapshot,
                   struct native_stack *stack)
{
    const uint64_t *now = snapshot->registers.values;
    vector_each (recalled, &recall->stacks) {
        const uint64_t *then = recalled->registers.values;
        if (then[arch.sp] != now[arch.sp] || then[arch.pc] != now[arch.pc])
            continue;
        unwind(space, &recalled->registers, &snapshot->memory, stack);
        if (matches(recalled, stack)) {
            *recalled = summarize(&recalled->registers, stack);
            return true;
        }
    }
    unwind(space, &snapshot->registers, &snapshot->memory, stack);
    return false;
}
