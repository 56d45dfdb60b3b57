#include "php/stack/vm_copy.h"

#include "php/values/allocator.h"

#include "base/clock.h"

enum {
    MOST_FRAMES = 1 << 21,
    LARGEST_WINDOW = 32 * 1024,
    WINDOW_SLACK = 1024,
    READ_AHEAD = 32 * 1024,
    NEIGHBOUR_DISTANCE = 4096,
    MOST_HEAP_SEARCHES = 4,
};

void vm_copy_deinit(struct vm_copy *vm)
{
    vector_deinit(&vm->frames);
    buffer_deinit(&vm->copies);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The part of a struct that holds these members, to be copied to the same part of `copy`. */
static struct memory_span span_of_members(uint64_t address, const uint32_t *offsets, size_t count,
                                          char *copy)
{
    uint64_t first = offsets[0], last = offsets[0];
    for (size_t i = 1; i < count; i++) {
        first = least(first, offsets[i]);
        last = greatest(last, offsets[i]);
    }
    return (struct memory_span){address + first, last - first + sizeof(uint64_t), copy + first};
}

static struct memory_span executor_span(const struct vm_copy *vm, char *copy)
{
    const struct php_layout *layout = &vm->build->layout;
    const uint32_t offsets[] = {layout->executor_frame, layout->executor_stack_page,
                                layout->executor_stack_top, layout->executor_stack_end,
                                layout->executor_active};
    return span_of_members(vm->globals.executor, offsets, ARRAY_SIZE(offsets), copy);
}

static struct memory_span request_span(const struct vm_copy *vm, char *copy)
{
    const struct php_layout *layout = &vm->build->layout;
    const uint32_t offsets[] = {layout->request_context, layout->request_method,
                                layout->request_script,  layout->request_uri,
                                layout->request_started, layout->request_time};
    return span_of_members(vm->globals.sapi, offsets, ARRAY_SIZE(offsets), copy);
}

static struct memory_span heap_span(const struct vm_copy *vm, char *copy)
{
    const struct php_layout *layout = &vm->build->layout;
    const uint32_t offsets[] = {layout->heap_used, layout->heap_peak, layout->heap_limit};
    return span_of_members(vm->heap, offsets, ARRAY_SIZE(offsets), copy);
}

/* PHP raises the peak just after the amount in use. No limit is stored as a huge one. */
static struct php_memory parse_heap(const struct php_layout *layout, const char *copy)
{
    uint64_t used = load_u64(copy + layout->heap_used), limit = load_u64(copy + layout->heap_limit);
    uint64_t peak = greatest(used, load_u64(copy + layout->heap_peak));
    if (peak >= INT64_MAX)
        return (struct php_memory){0};
    return (struct php_memory){(int64_t)used, (int64_t)peak,
                               limit < INT64_MAX ? (int64_t)limit : -1};
}

void vm_copy_find_heap(struct vm_copy *vm)
{
    if (vm->heap || vm->heap_searches == MOST_HEAP_SEARCHES)
        return;
    vm->heap = allocator_find_heap(vm->reads->memory, &vm->build->layout, vm->globals.executor);
    vm->heap_searches = vm->heap ? 0 : vm->heap_searches + 1;
}

/* A thread that gives its globals back and takes new ones mostly gets the same addresses, but its
 * old heap may have gone to another thread. So the heap must own the stack's page. */
static void check_heap(struct vm_copy *vm, uint64_t page)
{
    const struct php_layout *layout = &vm->build->layout;
    uint64_t chunk = page - page % layout->chunk_size, owner;
    if (vm->heap - chunk >= layout->chunk_size &&
        !(memory_read(vm->reads->memory, chunk + layout->chunk_heap, sizeof owner, &owner) &&
          owner == vm->heap))
        vm->heap = 0;
}

static struct request_globals parse_request(const struct php_layout *layout, const char *copy)
{
    struct request_globals request = {
        .context = load_u64(copy + layout->request_context),
        .method = load_u64(copy + layout->request_method),
        .script = load_u64(copy + layout->request_script),
        .uri = load_u64(copy + layout->request_uri),
    };
    memcpy(&request.time, copy + layout->request_time, sizeof request.time);
    if (!(request.time > 0 && request.time < UINT32_MAX))
        request.time = 0;
    return request;
}

static struct vm_frame parse_frame(const struct php_layout *layout, uint64_t address,
                                   const char *copy)
{
    return (struct vm_frame){
        .address = address,
        .function = load_u64(copy + layout->frame_function),
        .op = load_u64(copy + layout->frame_op),
        .caller = load_u64(copy + layout->frame_caller),
        .cache = load_u64(copy + layout->frame_cache),
        .entered_from_c = load_u32(copy + layout->frame_flags) & layout->frame_flag_top,
        .generator = load_u32(copy + layout->frame_flags) & layout->frame_flag_generator,
    };
}

/* PHP keeps frames side by side in pages, and the window is the part of a page that gets copied.
 * This moves the window over the used part of the current page for the next copy, and shrinks it
 * only slowly. Returns whether the last copy included the top of the stack. */
static bool aim_window(struct vm_copy *vm, const char *executor)
{
    const struct php_layout *layout = &vm->build->layout;
    uint64_t page = load_u64(executor + layout->executor_stack_page);
    uint64_t top = load_u64(executor + layout->executor_stack_top);
    uint64_t page_end = load_u64(executor + layout->executor_stack_end);
    struct region last = vm->window;
    if (top <= page || top > page_end || page_end > INT64_MAX)
        return false; /* between two pages */

    bool held = last.start >= page && last.start < top && top <= last.end &&
                (last.start == page || top - last.start >= LARGEST_WINDOW / 4);
    uint64_t end = top + WINDOW_SLACK;
    if (held && last.end > end)
        end = last.end - (last.end - end) / 16;
    end = least(end, page_end);
    vm->window = (struct region){end - least(end - page, LARGEST_WINDOW), end};
    return held;
}

/* Adds a span for each region, and returns the new count. */
static size_t add_regions(const struct vm_copy *vm, char *copy, struct memory_span *spans,
                          size_t count)
{
    for (size_t i = 0; i < vm->region_count; i++) {
        size_t size = vm->regions[i].end - vm->regions[i].start;
        spans[count++] = (struct memory_span){vm->regions[i].start, size, copy};
        copy += size;
    }
    return count;
}

static bool region_holds(struct region region, uint64_t address, size_t size)
{
    return address >= region.start && address < region.end && region.end - address >= size;
}

/* Chooses what to copy: the window, and those innermost frames of the last read that lay outside
 * it, as generators' frames do. */
static void choose_regions(struct vm_copy *vm)
{
    size_t frame_size = vm->build->layout.frame_size, count = 0;
    if (vm->window.end)
        vm->regions[count++] = vm->window;
    for (size_t i = 0; vm->twice && i < vm->first_visit_count; i++) {
        uint64_t address = vm->first_visits[i];
        if (region_holds(vm->window, address, frame_size))
            continue;
        struct region *last = count > 1 ? &vm->regions[count - 1] : NULL;
        if (last && address < last->start && last->start - address < NEIGHBOUR_DISTANCE)
            last->start = address;
        else
            vm->regions[count++] = (struct region){address, address + frame_size};
    }
    vm->region_count = count;
    vm->copies.size = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += vm->regions[i].end - vm->regions[i].start;
    buffer_reserve(&vm->copies, 2 * size + 1);
    vm->copies.size = 2 * size;
}

bool vm_copy_take(struct vm_copy *vm, bool may_move)
{
    const struct php_layout *layout = &vm->build->layout;
    vm->twice = may_move;
    choose_regions(vm);

    char executor[PHP_LARGEST_STRUCT], request[PHP_LARGEST_STRUCT], heap[PHP_LARGEST_STRUCT];
    struct memory_span spans[2 * ARRAY_SIZE(vm->regions) + 5];
    spans[0] = executor_span(vm, executor);
    size_t count = add_regions(vm, vm->copies.data, spans, 1);
    if (may_move) {
        spans[count++] = (struct memory_span){vm->globals.executor + layout->executor_frame,
                                              sizeof vm->running_later, &vm->running_later};
        count = add_regions(vm, vm->copies.data + vm->copies.size / 2, spans, count);
    }
    if (vm->heap)
        spans[count++] = heap_span(vm, heap);
    uint64_t owner = 0;
    if (vm->globals.owner)
        spans[count++] = (struct memory_span){vm->globals.owner_address, sizeof owner, &owner};
    /* The request is read last. If it is the same as in the previous read, it must then have lasted
     * through this whole copy. */
    spans[count++] = request_span(vm, request);
    if (!read_cache_begin(vm->reads, spans, count) || owner != vm->globals.owner) {
        vm->window = (struct region){0};
        vm->frames.count = vm->first_visit_count = vm->heap = 0;
        return false;
    }

    vm->running_frame = load_u64(executor + layout->executor_frame);
    vm->request = parse_request(layout, request);
    if (vm->heap && vm->build->thread_safe)
        check_heap(vm, load_u64(executor + layout->executor_stack_page));
    vm->memory = vm->heap ? parse_heap(layout, heap) : (struct php_memory){0};
    vm->in_request = executor[layout->executor_active] || request[layout->request_started];
    if (!vm->in_request || !vm->running_frame)
        return true;
    return aim_window(vm, executor) || !may_move;
}

/* The frame's bytes in the first copy, or NULL. */
static const char *find_copy(const struct vm_copy *vm, uint64_t address)
{
    const char *copy = vm->copies.data;
    for (size_t i = 0; i < vm->region_count; i++) {
        struct region region = vm->regions[i];
        if (region_holds(region, address, vm->build->layout.frame_size))
            return copy + (address - region.start);
        copy += region.end - region.start;
    }
    return NULL;
}

/* Updates `changed` and `moving`, by comparing the two copies of the frame about to be added. */
static void note_motion(struct vm_copy *vm, const struct vm_frame *frame, const char *copy)
{
    size_t index = vm->frames.count;
    if (frame->address == vm->running_later)
        vm->moving = index;
    if (copy) {
        struct vm_frame later =
            parse_frame(&vm->build->layout, frame->address, copy + vm->copies.size / 2);
        if (later.function != frame->function || later.caller != frame->caller)
            vm->changed = vm->moving = index + 1;
        else if (later.op != frame->op)
            vm->changed = vm->moving = index;
    } else if (index < VOLATILE_FRAMES) {
        vm->moving = index + 1;
    }
}

/* Prefetches for a deep stack. A frame that lies just below its callee is in one of PHP's stack
 * pages, so its own callers are probably just below it. */
static void read_ahead(struct vm_copy *vm, uint64_t address)
{
    size_t count = vm->frames.count;
    uint64_t callee = count ? vm->frames.items[count - 1].address : 0;
    if (count >= 4 * VOLATILE_FRAMES && callee - address < NEIGHBOUR_DISTANCE &&
        callee / READ_AHEAD != address / READ_AHEAD)
        read_cache_prefetch(vm->reads, address - address % READ_AHEAD, READ_AHEAD);
}

static bool add_frame(struct vm_copy *vm, uint64_t address)
{
    const struct php_layout *layout = &vm->build->layout;
    if (address % sizeof(uint64_t) || vm->frames.count == MOST_FRAMES)
        return false;
    char fetched[PHP_LARGEST_STRUCT];
    const char *copy = find_copy(vm, address);
    if (!copy) {
        read_ahead(vm, address);
        read_bytes(vm->reads, address, layout->frame_size, fetched);
        if (vm->reads->failed)
            return false;
    }
    struct vm_frame frame = parse_frame(layout, address, copy ? copy : fetched);
    if (vm->twice)
        note_motion(vm, &frame, copy);
    vector_push(&vm->frames, frame);
    if (vm->first_visit_count < VOLATILE_FRAMES)
        vm->first_visits[vm->first_visit_count++] = address;

    /* Detects a cycle, which must come back to the frame at the last power of two (Brent's
     * method). */
    size_t count = vm->frames.count;
    size_t mark = ((size_t)1 << (63 - __builtin_clzll(count))) - 1;
    return mark == count - 1 || vm->frames.items[mark].address != address;
}

static void reverse(struct vm_frame *frames, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        struct vm_frame frame = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = frame;
    }
}

/* Under `yield from`, the running generator's caller is a placeholder inside the outermost one. It
 * stands for the generators in between, each of which points to the next one in. */
static bool add_delegating_generators(struct vm_copy *vm, uint64_t placeholder)
{
    const struct php_layout *layout = &vm->build->layout;
    struct read_cache *reads = vm->reads;
    uint64_t generator = read_u64(reads, placeholder + layout->frame_this);
    if (generator + layout->generator_placeholder != placeholder)
        return !reads->failed;

    size_t first = vm->frames.count - 1;
    for (uint64_t inner; (inner = read_u64(reads, generator + layout->generator_delegate));) {
        if (!add_frame(vm, read_u64(reads, generator + layout->generator_frame)))
            return false;
        vector_last(&vm->frames)->delegating = true;
        generator = inner;
    }
    reverse(vm->frames.items + first, vm->frames.count - first);
    return first > 0 && read_u64(reads, generator + layout->generator_frame) ==
                            vm->frames.items[first - 1].address;
}

/* Whether the last frame is a real root. Having no caller isn't enough: a call that is being set up
 * has none, nor has a generator that is just being resumed, nor has zeroed memory. A real root was
 * entered from C, or is the placeholder that PHP 8.0 puts under such a frame.
 *
 * A generator is a root only while it is being destroyed after the script has ended. That is
 * accepted only if the thread is held still, and the generator has called another function. */
static bool ends_at_root(const struct vm_copy *vm)
{
    const struct vm_frame *root = vector_last(&vm->frames);
    if (!root->function && vm->frames.count > 1)
        root--;
    if (root->generator && (vm->twice || vm->frames.items[0].generator))
        return false;
    return root->function && root->entered_from_c;
}

bool vm_copy_walk(struct vm_copy *vm)
{
    vm->frames.count = vm->first_visit_count = vm->changed = vm->moving = 0;
    vm->reads->failed = false;
    for (uint64_t address = vm->running_frame; address;) {
        if (!add_frame(vm, address))
            return false;
        struct vm_frame frame = *vector_last(&vm->frames);
        if (!frame.function && !add_delegating_generators(vm, address))
            return false;
        address = frame.caller;
    }
    return vm->frames.count == 0 || ends_at_root(vm);
}

bool vm_copy_is_current(const struct vm_copy *vm, const struct vm_frame *frame)
{
    const struct php_layout *layout = &vm->build->layout;
    char request[PHP_LARGEST_STRUCT], copy[PHP_LARGEST_STRUCT];
    struct memory_span spans[] = {
        request_span(vm, request),
        {frame ? frame->address : 0, frame ? layout->frame_size : 0, copy}};
    struct memory *memory = vm->reads->memory;
    if (memory->read(memory, spans, frame ? 2 : 1) != spans[0].size + spans[1].size)
        return false;
    struct request_globals globals = parse_request(layout, request);
    if (!request_globals_equal(&globals, &vm->request))
        return false;
    if (!frame)
        return true;
    struct vm_frame now = parse_frame(layout, frame->address, copy);
    return now.function == frame->function && now.caller == frame->caller;
}

enum php_state vm_copy_glance(const struct vm_copy *vm, int64_t *start_ns)
{
    const struct php_layout *layout = &vm->build->layout;
    char request[PHP_LARGEST_STRUCT];
    struct memory_span span = request_span(vm, request);
    if (!memory_read(vm->reads->memory, span.address, span.size, span.bytes))
        return PHP_UNREADABLE;
    *start_ns = (int64_t)(parse_request(layout, request).time * 1e6) * NS_PER_US;
    return request[layout->request_started] ? PHP_RUNNING : PHP_IDLE;
}

/* Each frame's function is included, as a closure's may be freed within microseconds. */
void vm_copy_plan(const struct vm_copy *vm, struct copy_plan *plan)
{
    const struct php_layout *layout = &vm->build->layout;
    char unused[PHP_LARGEST_STRUCT];
    struct memory_span executor = executor_span(vm, unused), request = request_span(vm, unused);
    *plan = (struct copy_plan){
        .ranges = {{executor.address, executor.size}, {request.address, request.size}},
        .list = {.head = vm->globals.executor + layout->executor_frame,
                 .node_size = layout->frame_size,
                 .next_offset = layout->frame_caller,
                 .pointer_offset = layout->frame_function,
                 .pointee_size = layout->function_size},
    };
}
