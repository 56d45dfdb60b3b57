#include "inspect/recall.h"

#include "base/hash.h"

enum { MOST_STACKS = 32 };

static uint64_t fingerprint(const struct native_stack *stack)
{
    uint64_t hash = stack->end;
    vector_each (frame, &stack->frames) {
        uint64_t words[] = {hash, frame->pc, frame->sp};
        hash = hash_bytes(words, sizeof words);
    }
    return hash;
}

void recall_deinit(struct recall *recall)
{
    vector_deinit(&recall->stacks);
}

void recall_remember(struct recall *recall, const struct registers *registers,
                     const struct native_stack *stack)
{
    struct recalled_stack recalled = {*registers, fingerprint(stack)};
    if (recall->stacks.count < MOST_STACKS)
        vector_push(&recall->stacks, recalled);
    else
        recall->stacks.items[recall->next_to_replace++ % MOST_STACKS] = recalled;
}

bool recall_unwind(const struct recall *recall, struct address_space *space,
                   struct snapshot *snapshot, struct native_stack *stack)
{
    const uint64_t *now = snapshot->registers.values;
    vector_each (recalled, &recall->stacks) {
        const uint64_t *then = recalled->registers.values;
        if (then[arch.sp] != now[arch.sp] || then[arch.pc] != now[arch.pc])
            continue;
        unwind(space, &recalled->registers, &snapshot->memory, stack);
        if (fingerprint(stack) == recalled->fingerprint)
            return true;
    }
    unwind(space, &snapshot->registers, &snapshot->memory, stack);
    return false;
}
