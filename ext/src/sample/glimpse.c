#include "sample/glimpse.h"

#include "base/builtins.h"

#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 3,
    /* How many frames of a glimpse may cost a system call. */
    MAX_SLOW_FRAMES = 4,
    MAX_BUILTIN_NAME = 128,
};

/* The addresses of all builtins, as keys. */
static HashTable *builtins;

static zend_ulong key_of(const zend_function *function)
{
    return (uintptr_t)function / sizeof(void *);
}

static void list_builtin(zend_function *builtin, void *context)
{
    (void)context;
    zend_hash_index_add_empty_element(builtins, key_of(builtin));
}

void glimpse_startup(void)
{
    builtins = pemalloc(sizeof *builtins, true);
    zend_hash_init(builtins, 0, NULL, NULL, true);
    builtins_visit(list_builtin, NULL);
}

void glimpse_shutdown(void)
{
    if (builtins)
        zend_hash_destroy(builtins);
    pefree(builtins, true);
    builtins = NULL;
}

/* Fails rather than crashes if the memory has been unmapped. */
static bool copy_safely(void *copy, const void *address, size_t size)
{
    struct iovec to = {copy, size}, from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

static uintptr_t chunk_of(const void *address)
{
    return (uintptr_t)address & ~(uintptr_t)(ZEND_MM_CHUNK_SIZE - 1);
}

/* Each chunk starts with its heap's address. is_zend_ptr() crashes on PHP 8.0 and 8.1 if the heap
 * has a huge block. */
static bool is_in_heap(const void *address)
{
    const zend_mm_heap *owner;
    return copy_safely(&owner, (const void *)chunk_of(address), sizeof(void *)) &&
           owner == zend_mm_get_heap();
}

/* A thread-safe PHP may give each thread its own copies of the builtin functions. */
static bool is_in_function_table(const zend_function *function, const zend_string *name)
{
    zend_string head;
    char text[MAX_BUILTIN_NAME];
    return copy_safely(&head, name, sizeof head) && ZSTR_LEN(&head) <= sizeof text &&
           copy_safely(text, ZSTR_VAL(name), ZSTR_LEN(&head)) &&
           zend_hash_str_find_ptr_lc(CG(function_table), text, ZSTR_LEN(&head)) == function;
}

static bool is_copy_of_builtin(const zend_function *function)
{
    zend_function copy;
    return USING_ZTS && copy_safely(&copy, function, sizeof copy.common) &&
           copy.type == ZEND_INTERNAL_FUNCTION && copy.common.function_name &&
           is_in_function_table(function, copy.common.function_name);
}

bool glimpse_function_lasts(const zend_function *function)
{
    if (builtins && zend_hash_index_exists(builtins, key_of(function)))
        return true;
    if (zend_arena_contains(CG(arena), (void *)function))
        return function->common.function_name != NULL;
    if (is_copy_of_builtin(function))
        return true;
    /* What else lasts is in opcache's shared memory. */
    zend_function copy;
    return is_zend_mm() && !is_in_heap(function) &&
           copy_safely(&copy, function, sizeof copy.common) && copy.type == ZEND_USER_FUNCTION &&
           (copy.common.fn_flags & ZEND_ACC_IMMUTABLE) && copy.common.function_name;
}

void glimpses_init(struct glimpses *glimpses)
{
    glimpses->current_frame = &EG(current_execute_data);
    glimpses->first_chunk = is_zend_mm() ? chunk_of(zend_mm_get_heap()) : 0;
    glimpses->added = glimpses->removed = 0;
}

/* The main stack starts in the first chunk. Fibers, generators and deep stacks may lie elsewhere.
 */
static bool is_always_mapped(const struct glimpses *glimpses, const void *address, size_t size)
{
    return glimpses->first_chunk &&
           (uintptr_t)address - glimpses->first_chunk <= ZEND_MM_CHUNK_SIZE - size &&
           (uintptr_t)address % sizeof(void *) == 0;
}

bool glimpse_read(const struct glimpses *glimpses, void *copy, const void *address, size_t size)
{
    if (!glimpses || !is_always_mapped(glimpses, address, size))
        return address && copy_safely(copy, address, size);
    memcpy(copy, address, size);
    return true;
}

static void copy_frames(const struct glimpses *glimpses, struct glimpse *glimpse)
{
    const zend_execute_data *frame = __atomic_load_n(glimpses->current_frame, __ATOMIC_ACQUIRE);
    int slow_frames = 0;
    for (glimpse->depth = 0; frame && glimpse->depth < GLIMPSE_DEPTH;) {
        zend_execute_data copy;
        if (is_always_mapped(glimpses, frame, sizeof copy))
            copy = *frame;
        else if (slow_frames++ >= MAX_SLOW_FRAMES || !copy_safely(&copy, frame, sizeof copy))
            copy = (zend_execute_data){0};
        glimpse->frames[glimpse->depth++] = (struct glimpsed_frame){frame, copy.func, copy.opline};
        frame = copy.prev_execute_data;
    }
}

/* The innermost frame may be at different instructions. */
static bool have_same_calls(const struct glimpse *a, const struct glimpse *b)
{
    return a->depth == b->depth &&
           (a->depth == 0 ||
            (a->frames[0].address == b->frames[0].address &&
             a->frames[0].function == b->frames[0].function &&
             memcmp(a->frames + 1, b->frames + 1, (a->depth - 1) * sizeof *a->frames) == 0));
}

/* A copy that is made during a call or a return may be a mix of two stacks. So it counts only if
 * the next copy agrees. */
static void copy_steady_frames(const struct glimpses *glimpses, struct glimpse *glimpse)
{
    struct glimpse other;
    copy_frames(glimpses, glimpse);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        copy_frames(glimpses, attempt % 2 ? glimpse : &other);
        if (have_same_calls(glimpse, &other))
            return;
    }
    glimpse->depth = 0;
}

void glimpses_add(struct glimpses *glimpses, int64_t tick)
{
    struct glimpse glimpse = {.first_tick = tick, .last_tick = tick};
    copy_steady_frames(glimpses, &glimpse);
    size_t waiting = glimpses->added - __atomic_load_n(&glimpses->removed, __ATOMIC_ACQUIRE);
    struct glimpse *newest = &glimpses->queue[(glimpses->added - 1) % GLIMPSE_QUEUE_SIZE];
    if (waiting > 0 && have_same_calls(newest, &glimpse) &&
        newest->frames[0].instruction == glimpse.frames[0].instruction) {
        __atomic_store_n(&newest->last_tick, tick, __ATOMIC_RELAXED);
    } else if (waiting < GLIMPSE_QUEUE_SIZE) {
        glimpses->queue[glimpses->added % GLIMPSE_QUEUE_SIZE] = glimpse;
        __atomic_store_n(&glimpses->added, glimpses->added + 1, __ATOMIC_RELEASE);
    }
}

bool glimpses_remove(struct glimpses *glimpses, struct glimpse *oldest)
{
    if (glimpses->removed == __atomic_load_n(&glimpses->added, __ATOMIC_ACQUIRE))
        return false;
    const struct glimpse *queued = &glimpses->queue[glimpses->removed % GLIMPSE_QUEUE_SIZE];
    oldest->first_tick = queued->first_tick;
    oldest->last_tick = __atomic_load_n(&queued->last_tick, __ATOMIC_RELAXED);
    oldest->depth = queued->depth;
    memcpy(oldest->frames, queued->frames, sizeof oldest->frames);
    __atomic_store_n(&glimpses->removed, glimpses->removed + 1, __ATOMIC_RELEASE);
    return true;
}
