/* While a heap is marked as having handlers, PHP does not gather its free pages when the limit is
 * near, and does not recognise its own blocks. So the mark is taken off whenever the real
 * allocator runs. PHP has no function for that alone, but the mark is the heap's first field. */
#include "alloc/heap.h"

#include "base/builtins.h"

struct handlers {
    void *(*allocate)(size_t size);
    void (*free)(void *block);
    void *(*reallocate)(void *block, size_t size);
    /* From PHP 8.4 on. They are only passed on. */
    size_t (*collect)(void);
    void (*shut_down)(bool full, bool silent);
};

ZEND_TLS struct {
    /* NULL while our handlers are not installed. */
    zend_mm_heap *heap;
    /* NULL once the run has ended, if another extension still calls our handlers. */
    struct tracker *tracker;
    /* All NULL on PHP's own allocator. */
    struct handlers next;
} watch;

static zend_always_inline int *mark_of(zend_mm_heap *heap)
{
    return (int *)heap;
}

/* Evaluates a call of the real allocator. A fatal error in it leaves the mark off. */
#define UNMARKED(call)                                   \
    __extension__({                                      \
        *mark_of(watch.heap) = ZEND_MM_CUSTOM_HEAP_NONE; \
        __auto_type result_ = (call);                    \
        *mark_of(watch.heap) = ZEND_MM_CUSTOM_HEAP_STD;  \
        result_;                                         \
    })

/* The casts are for debug builds, whose handlers are also given a file and a line. */
static struct handlers get_handlers(zend_mm_heap *heap)
{
    struct handlers now = {0};
#if PHP_VERSION_ID >= 80400
    zend_mm_get_custom_handlers_ex(heap, (void *)&now.allocate, (void *)&now.free,
                                   (void *)&now.reallocate, &now.collect, &now.shut_down);
#else
    zend_mm_get_custom_handlers(heap, &now.allocate, &now.free, &now.reallocate);
#endif
    return now;
}

static void set_handlers(zend_mm_heap *heap, struct handlers to)
{
#if PHP_VERSION_ID >= 80400
    zend_mm_set_custom_handlers_ex(heap, (void *)to.allocate, (void *)to.free,
                                   (void *)to.reallocate, to.collect, to.shut_down);
#else
    zend_mm_set_custom_handlers(heap, to.allocate, to.free, to.reallocate);
#endif
}

/* The handlers */

static zend_always_inline void *allocate(size_t size)
{
    if (UNEXPECTED(watch.next.allocate))
        return watch.next.allocate(size);
    return UNMARKED(zend_mm_alloc(watch.heap, size));
}

/* PHP rounds sizes up, and counts the rounded ones. Another allocator's are not known. */
static size_t size_of(void *block, size_t if_unknown)
{
    return watch.next.allocate ? if_unknown : UNMARKED(zend_mm_block_size(watch.heap, block));
}

static zend_never_inline void *allocate_drawn(size_t size, const zend_op *in_register)
{
    /* First, since the allocation may end in a fatal error, whose report allocates too. */
    int64_t weight = tracker_weigh(watch.tracker);
    void *block = allocate(size);
    if (block && watch.tracker) {
        size_t real_size = size_of(block, size);
        tracker_sample(watch.tracker, &(struct allocation){block, weight, size, real_size,
                                                           real_size, in_register});
    }
    return block;
}

static void *on_allocate(size_t size)
{
    struct tracker *tracker = watch.tracker;
    if (EXPECTED(tracker) && UNEXPECTED(strata_is_drawn(&tracker->strata, size)))
        return allocate_drawn(size, site_instruction_register());
    return allocate(size);
}

static zend_always_inline void release(void *block)
{
    if (UNEXPECTED(watch.next.free))
        watch.next.free(block);
    else
        zend_mm_free(watch.heap, block);
}

static zend_never_inline void release_sampled(void *block)
{
    tracker_forget(watch.tracker, block);
    release(block);
}

static void on_free(void *block)
{
    const struct tracker *tracker = watch.tracker;
    if (EXPECTED(tracker) && UNEXPECTED(live_blocks_may_have(&tracker->live, block)))
        release_sampled(block);
    else
        release(block);
}

/* A block that moves or changes its real size is drawn anew, and belongs to whoever resized it. */
static zend_never_inline void *reallocate(void *old, size_t size, const zend_op *in_register)
{
    size_t old_size = old ? size_of(old, 0) : 0;
    void *block = watch.next.reallocate ? watch.next.reallocate(old, size)
                                        : UNMARKED(zend_mm_realloc(watch.heap, old, size));
    struct tracker *tracker = watch.tracker;
    if (!block || !tracker)
        return block;
    size = size_of(block, size);
    if (block == old && size == old_size)
        return block;
    if (live_blocks_may_have(&tracker->live, old))
        tracker_forget(tracker, old);
    size_t kept = block == old ? MIN(size, old_size) : 0;
    if (strata_is_drawn(&tracker->strata, size))
        tracker_sample(tracker, &(struct allocation){block, tracker_weigh(tracker), size, size,
                                                     size - kept, in_register});
    return block;
}

static void *on_reallocate(void *old, size_t size)
{
    return reallocate(old, size, site_instruction_register());
}

/* Installing them */

const char *heap_watch(struct tracker *tracker)
{
    zend_mm_heap *heap = zend_mm_get_heap();
    if (watch.heap && watch.heap != heap)
        return "another extension has replaced PHP's heap";
    if (!watch.heap) {
        struct handlers next = get_handlers(heap), ours = next;
        if (*mark_of(heap) != (next.allocate ? ZEND_MM_CUSTOM_HEAP_STD : ZEND_MM_CUSTOM_HEAP_NONE))
            return "this build of PHP has an allocator of an unknown kind";
        ours.allocate = on_allocate;
        ours.free = on_free;
        ours.reallocate = on_reallocate;
        watch.heap = heap;
        watch.next = next;
        set_handlers(heap, ours);
    }
    watch.tracker = tracker;
    return NULL;
}

bool heap_unwatch(void)
{
    zend_mm_heap *heap = watch.heap;
    watch.tracker = NULL;
    if (!heap)
        return true;
    *mark_of(heap) = ZEND_MM_CUSTOM_HEAP_STD;
    struct handlers now = get_handlers(heap);
    /* Ours stay in place below another extension's, which may call them. */
    if (now.allocate && now.allocate != on_allocate)
        return false;
    set_handlers(heap, now.allocate ? watch.next : now);
    watch.heap = NULL;
    return now.allocate && heap == zend_mm_get_heap();
}

/* Builtins that would notice the mark */

static zif_handler original_collect, original_ffi_free;
static zend_result (*next_post_startup)(void);

static void call_unmarked(zif_handler original, INTERNAL_FUNCTION_PARAMETERS)
{
    if (watch.heap && !watch.next.allocate && get_handlers(watch.heap).allocate == on_allocate)
        (void)UNMARKED((original(INTERNAL_FUNCTION_PARAM_PASSTHRU), 0));
    else
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(collect_wrapper)
{
    call_unmarked(original_collect, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* FFI::free() asks whether a block is PHP's, and would pass one that is to libc's free(). */
static ZEND_NAMED_FUNCTION(ffi_free_wrapper)
{
    call_unmarked(original_ffi_free, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void wrap(zend_function *builtin, zif_handler wrapper, zif_handler *original)
{
    if (builtin) {
        *original = builtin->internal_function.handler;
        builtin->internal_function.handler = wrapper;
    }
}

/* By now every extension has registered its functions. */
static zend_result on_post_startup(void)
{
    wrap(builtins_find(NULL, "gc_mem_caches"), collect_wrapper, &original_collect);
    wrap(builtins_find("ffi", "free"), ffi_free_wrapper, &original_ffi_free);
    return next_post_startup ? next_post_startup() : SUCCESS;
}

void heap_startup(void)
{
    next_post_startup = zend_post_startup_cb;
    zend_post_startup_cb = on_post_startup;
}
