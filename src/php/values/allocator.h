/* The heap of PHP's memory manager, of which each thread has one. */
#pragma once

#include "php/layout.h"
#include "process/memory.h"

/* The address of the zend_mm_heap of the thread with these executor_globals. It stays the same for
 * as long as the thread lives. 0 if the layout lacks LAYOUT_MEMORY, before the first request, and
 * where PHP runs without its memory manager (USE_ZEND_ALLOC=0). */
uint64_t allocator_find_heap(struct memory *memory, const struct php_layout *layout,
                             uint64_t executor);

/* Some builds of one version have more members after the limit than others. This finds how many
 * bytes to add to `heap_huge_blocks` and `heap_main_chunk`. */
bool allocator_find_shift(struct memory *memory, const struct php_layout *layout, uint64_t heap,
                          uint32_t *shift);
