#include "php/heap/heap.h"

#include <inttypes.h>

#include "php/heap/paths.h"
#include "php/heap/walk.h"
#include "php/process.h"
#include "profile/holders.h"

struct php_heap {
    struct heap_copy copy;
};

/* PHP's other static variables lie between and just around the globals that it exports. */
static bool find_globals(struct php_process *php, struct memory *memory,
                         struct heap_globals *globals)
{
    enum { MARGIN = 128 * 1024 };
    struct exported_symbol compiler, basic, output;
    if (!address_space_find_export(php->space, "compiler_globals", &compiler) ||
        !address_space_find_export(php->space, "basic_globals", &basic) ||
        !address_space_find_export(php->space, "output_globals", &output))
        return false;
    uint64_t executor = php->build.globals.executor;
    uint64_t start = basic.address < executor ? basic.address : executor;
    uint64_t end = basic.address < executor ? executor : basic.address;
    start -= start % PAGE_BYTES;
    end -= end % PAGE_BYTES;
    char byte;
    for (uint64_t limit = start - MARGIN;
         start > limit && memory_read(memory, start - 1, 1, &byte);)
        start -= PAGE_BYTES;
    for (uint64_t limit = end + MARGIN / 4; end < limit && memory_read(memory, end, 1, &byte);)
        end += PAGE_BYTES;
    *globals = (struct heap_globals){executor, compiler.address, basic.address, output.address,
                                     start,    end - start};
    return true;
}

struct error *php_heap_open(struct php_process *php, struct memory *memory, struct php_heap **heap)
{
    const enum layout_group groups[] = {LAYOUT_VALUES, LAYOUT_MEMORY, LAYOUT_ROOTS};
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
        struct error *error = php_layout_require(&php->build.layout, groups[i], "reading the heap");
        if (error)
            return error;
    }
    struct heap_globals globals;
    if (!find_globals(php, memory, &globals))
        return error_new("this PHP doesn't export its globals, where a walk of its heap starts");
    *heap = xmalloc(sizeof **heap);
    heap_copy_init(&(*heap)->copy, memory, &php->build.layout, globals);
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
    return heap_copy_take(&heap->copy);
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
