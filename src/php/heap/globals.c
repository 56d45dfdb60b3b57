#include "php/heap/globals.h"

enum {
    STATIC_MARGIN = 128 * 1024,
    THREAD_LOCAL_MARGIN = 8 * 1024,
    MODULE_GLOBALS_SIZE = 4096, /* the real sizes aren't exported */
};

/* Whole pages, reaching out from `area` as far as these margins and readable memory go. */
static struct global_area widen(struct memory *memory, struct global_area area, uint64_t below,
                                uint64_t above)
{
    uint64_t start = area.start - area.start % PAGE_BYTES, end = area.end - area.end % PAGE_BYTES;
    char byte;
    for (uint64_t limit = start - below; start > limit && memory_read(memory, start - 1, 1, &byte);)
        start -= PAGE_BYTES;
    for (uint64_t limit = end + above; end < limit && memory_read(memory, end, 1, &byte);)
        end += PAGE_BYTES;
    return (struct global_area){start, end};
}

/* PHP's other static variables lie between and just around the globals that it exports. */
static bool find_static(const struct php_process *php, struct heap_globals *globals)
{
    struct exported_symbol compiler, basic, output;
    if (!address_space_find_export(php->space, "compiler_globals", &compiler) ||
        !address_space_find_export(php->space, "basic_globals", &basic) ||
        !address_space_find_export(php->space, "output_globals", &output))
        return false;
    uint64_t executor = php->build.globals.executor;
    struct global_area between = basic.address < executor
                                     ? (struct global_area){basic.address, executor}
                                     : (struct global_area){executor, basic.address};
    *globals = (struct heap_globals){
        .executor = executor,
        .compiler = compiler.address,
        .basic = basic.address,
        .output = output.address,
        .areas = {widen(php->memory, between, STATIC_MARGIN, STATIC_MARGIN / 4)},
        .area_count = 1,
    };
    return true;
}

static int compare_areas(const void *left, const void *right)
{
    const struct global_area *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void merge_areas(struct heap_globals *globals)
{
    qsort(globals->areas, globals->area_count, sizeof *globals->areas, compare_areas);
    struct global_area *last = globals->areas;
    for (size_t i = 1; i < globals->area_count; i++) {
        if (globals->areas[i].start > last->end)
            *++last = globals->areas[i];
        else if (globals->areas[i].end > last->end)
            last->end = globals->areas[i].end;
    }
    globals->area_count = (size_t)(last + 1 - globals->areas);
}

static uint64_t globals_named(const struct php_process *php, uint64_t record, const char *id)
{
    return tsrm_globals_by_id(&php->build.tsrm, record, tsrm_read_id(php->space, php->memory, id));
}

/* Each module's globals are a block of their own, and the other variables are thread-local. */
static bool find_for_thread(const struct php_process *php, const struct known_thread *thread,
                            struct heap_globals *globals)
{
    struct global_area local = {thread->thread_pointer, thread->thread_pointer};
    *globals = (struct heap_globals){
        .executor = php_globals_of(php, thread).executor,
        .compiler = globals_named(php, thread->record, "compiler_globals_id"),
        .basic = globals_named(php, thread->record, "basic_globals_id"),
        .output = globals_named(php, thread->record, "output_globals_id"),
        .areas = {widen(php->memory, local, THREAD_LOCAL_MARGIN, THREAD_LOCAL_MARGIN)},
        .area_count = 1,
    };
    for (uint32_t id = 1; id < MOST_GLOBAL_AREAS; id++) {
        uint64_t start = tsrm_globals_by_id(&php->build.tsrm, thread->record, id);
        if (start && start < INT64_MAX)
            globals->areas[globals->area_count++] =
                (struct global_area){start, start + MODULE_GLOBALS_SIZE};
    }
    merge_areas(globals);
    return globals->compiler && globals->basic && globals->output;
}

bool heap_globals_find(const struct php_process *php, const struct known_thread *thread,
                       struct heap_globals *globals)
{
    return php->build.thread_safe ? find_for_thread(php, thread, globals)
                                  : find_static(php, globals);
}
