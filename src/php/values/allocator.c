#include "php/values/allocator.h"

#include "php/values/reader.h"

enum { LARGEST_SHIFT = 64, SMALLEST_PAGE = 4096 };

bool allocator_find_shift(struct memory *memory, const struct php_layout *layout, uint64_t heap,
                          uint32_t *shift)
{
    const struct value_reader reader = {memory, layout};
    uint64_t first_chunk = heap - heap % layout->chunk_size;
    for (*shift = 0; *shift <= LARGEST_SHIFT; *shift += sizeof(uint64_t))
        if (peek_u64(&reader, heap + layout->heap_main_chunk + *shift) == first_chunk)
            return true;
    return false;
}

/* PHP doesn't export the pointer to the heap. But a page of PHP's stack lies in one of the heap's
 * chunks, whose header points to the heap; and the heap lies in its own first chunk. */
uint64_t allocator_find_heap(struct memory *memory, const struct php_layout *layout,
                             uint64_t executor)
{
    if (!php_layout_has(layout, LAYOUT_MEMORY))
        return 0;
    const struct value_reader reader = {memory, layout};
    uint64_t page = peek_u64(&reader, executor + layout->executor_stack_page);
    if (!page)
        return 0;
    uint64_t heap = peek_u64(&reader, page - page % layout->chunk_size + layout->chunk_heap);
    uint64_t first_chunk = heap - heap % layout->chunk_size;
    uint64_t mapped = peek_u64(&reader, heap + layout->heap_mapped);
    uint32_t shift;
    bool is_heap = first_chunk && peek_u64(&reader, first_chunk + layout->chunk_heap) == heap &&
                   mapped >= layout->chunk_size && mapped % SMALLEST_PAGE == 0 &&
                   allocator_find_shift(memory, layout, heap, &shift);
    return is_heap ? heap : 0;
}
