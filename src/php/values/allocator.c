#include "php/values/allocator.h"

#include "php/values/reader.h"

/* PHP doesn't export the pointer to the heap. But a page of PHP's stack lies in one of the heap's
 * chunks, whose header points to the heap; and the heap lies in its own first chunk. */
uint64_t allocator_find_heap(struct memory *memory, const struct php_layout *layout,
                             uint64_t executor)
{
    if (!php_layout_has(layout, LAYOUT_MEMORY))
        return 0;
    const struct value_reader reader = {memory, layout};
    uint64_t page = peek_u64(&reader, executor + layout->executor_stack_page);
    uint64_t heap = peek_u64(&reader, page - page % layout->chunk_size + layout->chunk_heap);
    uint64_t first_chunk = heap - heap % layout->chunk_size;
    bool is_heap = first_chunk &&
                   peek_u64(&reader, heap + layout->heap_main_chunk) == first_chunk &&
                   peek_u64(&reader, first_chunk + layout->chunk_heap) == heap;
    return is_heap ? heap : 0;
}
