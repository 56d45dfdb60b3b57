#include "php/heap/heap.h"

#include <inttypes.h>

#include "php/heap/paths.h"
#include "php/heap/walk.h"
#include "php/values/allocator.h"
#include "profile/holders.h"

struct php_heap {
    struct heap_copy copy;
    struct php_globals globals;
};

static uint64_t memory_in_use(const struct php_process *php, const struct known_thread *thread)
{
    const struct php_layout *layout = &php->build.layout;
    const struct value_reader reader = {php->memory, layout};
    uint64_t executor = php_globals_of(php, thread).executor;
    uint64_t heap = peek_u8(&reader, executor + layout->executor_active)
                        ? allocator_find_heap(php->memory, layout, executor)
                        : 0;
    return heap ? peek_u64(&reader, heap + layout->heap_used) : 0;
}

pid_t php_heap_fullest_thread(const struct php_process *php)
{
    pid_t fullest = 0;
    uint64_t most = 0;
    vector_each (thread, &php->threads) {
        if (!thread->runs_php)
            continue;
        uint64_t used = memory_in_use(php, thread);
        if (!fullest || used > most) {
            fullest = thread->tid;
            most = used;
        }
    }
    return fullest;
}

struct error *php_heap_open(struct php_process *php, pid_t tid, struct php_heap **heap)
{
    const enum layout_group groups[] = {LAYOUT_VALUES, LAYOUT_MEMORY, LAYOUT_ROOTS};
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
        struct error *error = php_layout_require(&php->build.layout, groups[i], "reading the heap");
        if (error)
            return error;
    }
    const struct known_thread *thread = php_find_thread(php, tid);
    struct heap_globals globals;
    if (!heap_globals_find(php, thread, &globals))
        return error_new("this PHP doesn't export its globals, where a walk of its heap starts");
    *heap = xmalloc(sizeof **heap);
    (*heap)->globals = php_globals_of(php, thread);
    heap_copy_init(&(*heap)->copy, php->memory, &php->build.layout, &globals);
    return NULL;
}

void php_heap_close(struct php_heap *heap)
{
    if (heap)
        heap_copy_deinit(&heap->copy);
    free(heap);
}

struct error *php_heap_prepare(struct php_heap *heap)
{
    return heap_copy_prepare(&heap->copy);
}

bool php_heap_copy(struct php_heap *heap)
{
    const struct value_reader reader = {heap->copy.source, heap->copy.layout};
    return heap_copy_take(&heap->copy) &&
           (!heap->globals.owner ||
            peek_u64(&reader, heap->globals.owner_address) == heap->globals.owner);
}

bool php_heap_explain(struct php_heap *heap, struct profile *profile)
{
    struct walk walk;
    walk_heap(&walk, &heap->copy);
    profile_add_metric(profile, METRIC_HELD, UNIT_BYTES);
    profile_add_metric(profile, METRIC_VALUES, UNIT_COUNT);
    uint64_t explained = paths_to_profile(&walk.graph, &walk.reader, profile);
    uint64_t used = peek_u64(&walk.reader, heap->copy.heap + heap->copy.layout->heap_used);
    bool adds_up = explained <= used && used <= heap->copy.room_size;
    if (!adds_up) {
        char *note = xasprintf("PHP counts %" PRIu64 " bytes in use, but %" PRIu64
                               " were found: the heap changed during the copy, or is damaged, so "
                               "any size here may be wrong",
                               used, explained);
        profile_add_note(profile, str_of(note));
        free(note);
    } else if (used > explained) {
        uint32_t node = profile_node(profile, NO_ID, profile_function(profile, HOLDER_UNEXPLAINED));
        profile_add_sample(profile, (struct sample){.node = node},
                           (int64_t[]){(int64_t)(used - explained), 0});
    }
    walk_deinit(&walk);
    return adds_up;
}
