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

static void summarize(const struct native_stack *stack, struct cached_stack *cached)
{
    cached->frame_count = stack->frames.count;
    cached->fingerprint = fingerprint(stack, stack->frames.count);
    cached->end = stack->end;
}

/* The one turn on a CPU that it has had since took it back into the call. */
static bool is_in_same_call(const struct cached_stack *cached, const struct capture *capture)
{
    const struct blocked_call *call = &capture->snapshot->call;
    struct activity activity;
    return memcmp(call->arguments, cached->call.arguments, sizeof call->arguments) == 0 &&
           probe_activity(capture->probe, &activity) && activity.switches == cached->switches + 1;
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

void register_cache_remember(struct register_cache *cache, const struct capture *capture,
                             const struct native_stack *stack)
{
    struct cached_stack cached = {.registers = capture->snapshot->registers,
                                  .call = capture->snapshot->call,
                                  .switches = capture->activity.switches};
    summarize(stack, &cached);
    if (cache->stacks.count < MOST_STACKS)
        vector_push(&cache->stacks, cached);
    else
        cache->stacks.items[cache->next_to_replace++ % MOST_STACKS] = cached;
}

bool register_cache_unwind(struct register_cache *cache, const struct capture *capture,
                           struct thread_stack *stack)
{
    struct snapshot *snapshot = capture->snapshot;
    unsigned link = snapshot->arch->link;
    vector_each (cached, &cache->stacks) {
        if (cached->call.sp != snapshot->call.sp || cached->call.pc != snapshot->call.pc)
            continue;
        if (link && (cached->registers.known & REGISTER_BIT(link)) &&
            !is_in_same_call(cached, capture))
            cached->registers.known &= ~REGISTER_BIT(link);
        thread_stack_unwind(stack, &cached->registers, &snapshot->memory);
        if (matches(cached, &stack->native)) {
            summarize(&stack->native, cached);
            return true;
        }
    }
    thread_stack_unwind(stack, &snapshot->registers, &snapshot->memory);
    return false;
}
