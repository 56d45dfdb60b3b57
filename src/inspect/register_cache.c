#include "inspect/register_cache.h"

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

static struct cached_stack summarize(const struct registers *registers,
                                     const struct native_stack *stack)
{
    size_t count = stack->frames.count;
    return (struct cached_stack){*registers, count, fingerprint(stack, count), stack->end};
}

/* A stack that went beyond its copy may go on in a longer one, which saves a second stop. */
static bool matches(const struct cached_stack *cached, const struct native_stack *stack)
{
    size_t count = cached->frame_count;
    if (stack->frames.count < count || fingerprint(stack, count) != cached->fingerprint)
        return false;
    if (cached->end == UNWIND_NEEDS_MEMORY)
        return stack->end == UNWIND_ROOT || stack->end == UNWIND_NEEDS_MEMORY;
    return stack->end == cached->end && stack->frames.count == count;
}

void register_cache_deinit(struct register_cache *cache)
{
    vector_deinit(&cache->stacks);
}

void register_cache_remember(struct register_cache *cache, const struct registers *registers,
                             const struct native_stack *stack)
{
    struct cached_stack cached = summarize(registers, stack);
    if (cache->stacks.count < MOST_STACKS)
        vector_push(&cache->stacks, cached);
    else
        cache->stacks.items[cache->next_to_replace++ % MOST_STACKS] = cached;
}

bool register_cache_unwind(struct register_cache *cache, struct snapshot *snapshot,
                           struct thread_stack *stack)
{
    const struct arch *arch = snapshot->arch;
    const uint64_t *now = snapshot->registers.values;
    vector_each (cached, &cache->stacks) {
        const uint64_t *then = cached->registers.values;
        if (then[arch->sp] != now[arch->sp] || then[arch->pc] != now[arch->pc])
            continue;
        thread_stack_unwind(stack, &cached->registers, &snapshot->memory);
        if (matches(cached, &stack->native)) {
            *cached = summarize(&cached->registers, &stack->native);
            return true;
        }
    }
    thread_stack_unwind(stack, &snapshot->registers, &snapshot->memory);
    return false;
}
