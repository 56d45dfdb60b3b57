/* Who holds PHP's memory. This is the only header of the folder that other folders use.
 *
 * The heap is first copied, which is all that the thread must stand still for, and then walked. */
#pragma once

#include "php/php.h"
#include "profile/profile.h"

struct php_heap;

/* Of the threads that `php_runs_on` has found, the one whose request uses the most memory; if none
 * is in a request, any; and 0 if there is none at all. */
pid_t php_heap_fullest_thread(const struct php_process *php);

/* For a thread that runs PHP. `php` must outlive the result. */
struct error *php_heap_open(struct php_process *php, pid_t tid, struct php_heap **heap) MUST_USE;

/* NULL is allowed. */
void php_heap_close(struct php_heap *heap);

/* Makes room for a copy of the heap as large as it is now. Fails between requests. */
struct error *php_heap_prepare(struct php_heap *heap) MUST_USE;

/* Only reads memory, so it may run during a stop. False if the heap must be prepared again, since
 * it has outgrown the room, or its request has ended. */
bool php_heap_copy(struct php_heap *heap) MUST_USE;

/* Walks the copy, and fills an empty tree as profile/holders.h describes. Returns false, and adds a
 * note, if that doesn't agree with PHP's own count. */
bool php_heap_explain(struct php_heap *heap, struct profile *profile);
