/* Where the walk starts, and what becomes of the values that no root leads to. */
#include "php/heap/walk.h"
#include "profile/holders.h"

enum { LONGEST_NAME = 200, MOST_ENTRIES = 1 << 21, COLLECTOR_SHIFT = 10, LARGEST_AUTOLOADER = 48 };

static uint32_t add_root(struct walk *walk, enum root_rank rank, const char *name)
{
    return walk_add_variable(walk, 0, rank, walk_text(walk, "%s", name));
}

/* Steps through one of the engine's tables of pointers. Start with `open_table`. */
struct entries {
    struct ztable table;
    uint32_t slot;
    uint64_t key, pointer;
};

static struct entries open_table(struct walk *walk, uint64_t address)
{
    struct entries entries = {0};
    if (!ztable_read(&walk->reader, address, &entries.table) || entries.table.used > MOST_ENTRIES ||
        !walk_is_new(walk, entries.table.slots))
        entries.table.used = 0;
    return entries;
}

static bool next_entry(struct walk *walk, struct entries *entries)
{
    struct ztable_entry entry;
    while (entries->slot < entries->table.used &&
           ztable_read_entry(&walk->reader, &entries->table, entries->slot++, &entry)) {
        entries->key = entry.key;
        entries->pointer = entry.value.address;
        if (entry.value.type == ZVAL_INTERNAL)
            return true;
    }
    return false;
}

/* The root is named "Class::<sigil>name", or without a class, "name". */
static void hold_member(struct walk *walk, uint64_t class, const char *sigil, uint64_t name,
                        uint64_t zval)
{
    struct zval value;
    uint32_t vertex = zval_read(&walk->reader, zval, &value) ? walk_find_value(walk, value) : NO_ID;
    if (vertex == NO_ID || !walk_is_new(walk, zval))
        return;
    walk->name.size = 0;
    if (class && zclass_read_name(&walk->reader, class, &walk->name))
        buffer_printf(&walk->name, "::%s", sigil);
    zstring_read(&walk->reader, name, LONGEST_NAME, &walk->name, NULL);
    graph_add_arc(&walk->graph, add_root(walk, ROOT_VARIABLE, buffer_c_string(&walk->name)), vertex,
                  text_step(NO_ID));
}

static void walk_constants(struct walk *walk, uint64_t class, uint64_t table)
{
    for (struct entries constant = open_table(walk, table); next_entry(walk, &constant);)
        hold_member(walk, class, "", constant.key, constant.pointer);
}

static void walk_functions(struct walk *walk, uint64_t table)
{
    for (struct entries entry = open_table(walk, table); next_entry(walk, &entry);) {
        uint64_t function = entry.pointer;
        if (zfunction_is_builtin(&walk->reader, function) || !walk_is_new(walk, function))
            continue;
        uint64_t statics = walk_statics_of(walk, function);
        if (statics)
            walk_variables(walk, 0, ROOT_VARIABLE, walk->code, statics,
                           walk_function_name(walk, function));
        if (heap_copy_find(walk->blocks.copy, function))
            walk_search_later(walk, SEARCH_CODE,
                              (struct search_area){function, walk->reader.layout->function_size,
                                                   walk->code, NO_ID, AREA_CODE});
    }
}

static void walk_static_properties(struct walk *walk, uint64_t class, uint32_t owner)
{
    const struct value_reader *reader = &walk->reader;
    const struct php_layout *layout = reader->layout;
    uint64_t statics = walk_map_pointer(walk, class + layout->class_statics);
    if (!statics)
        return;
    walk_claim(walk, owner, statics);
    for (struct entries entry = open_table(walk, class + layout->class_properties);
         next_entry(walk, &entry);) {
        uint64_t slot = peek_u32(reader, entry.pointer + layout->property_offset);
        if (peek_u32(reader, entry.pointer + layout->property_flags) & layout->property_flag_static)
            hold_member(walk, class, "$", entry.key, statics + slot * layout->value_size);
    }
}

static void walk_classes(struct walk *walk, uint64_t table, uint32_t owner)
{
    const struct php_layout *layout = walk->reader.layout;
    for (struct entries entry = open_table(walk, table); next_entry(walk, &entry);) {
        uint64_t address = entry.pointer;
        struct zclass class;
        if (!walk_is_new(walk, address) || !zclass_read(&walk->reader, address, &class))
            continue;
        walk_static_properties(walk, address, owner);
        if (class.is_builtin)
            continue;
        if (heap_copy_find(walk->blocks.copy, address))
            walk_search_later(
                walk, SEARCH_CODE,
                (struct search_area){address, layout->class_size, owner, NO_ID, AREA_STRUCT});
        uint64_t own = layout->class_mutable_data
                           ? walk_map_pointer(walk, address + layout->class_mutable_data)
                           : 0;
        uint64_t constants =
            own ? peek_u64(&walk->reader, own + layout->mutable_data_constants) : 0;
        walk_constants(walk, address, constants ? constants : address + layout->class_constants);
        walk_functions(walk, address + layout->class_methods);
    }
}

static void walk_arenas(struct walk *walk, uint64_t arena)
{
    uint32_t owner = add_root(walk, ROOT_ENGINE, "(the compiler's arenas)");
    for (struct block block;
         blocks_find(&walk->blocks, arena, &block) && walk_claim(walk, owner, arena);
         arena = peek_u64(&walk->reader, arena + walk->reader.layout->arena_previous)) {
        uint64_t used = peek_u64(&walk->reader, arena) - arena;
        if (used <= block.size)
            walk_search_later(walk, SEARCH_LEFTOVERS,
                              (struct search_area){arena, used, walk->code, NO_ID, AREA_CODE});
    }
}

static void walk_interned_strings(struct walk *walk, uint64_t address)
{
    struct ztable table;
    struct ztable_entry entry;
    if (!walk_claim_table(walk, walk->interned_strings, address, &table))
        return;
    for (uint32_t slot = 0; slot < table.used; slot++)
        if (ztable_read_entry(&walk->reader, &table, slot, &entry) &&
            entry.value.type == ZVAL_STRING)
            walk_claim(walk, walk->interned_strings, entry.value.address);
}

/* Every object is in the store, also one that nothing leads to. */
static void walk_object_store(struct walk *walk, uint64_t executor, uint32_t owner)
{
    const struct value_reader *reader = &walk->reader;
    uint64_t store = peek_u64(reader, executor + reader->layout->executor_objects);
    uint64_t count = peek_u32(reader, executor + reader->layout->executor_object_count);
    struct block block;
    if (!blocks_find(&walk->blocks, store, &block) || !walk_claim(walk, owner, store))
        return;
    for (uint64_t handle = 1; handle < count && handle < block.size / WORD; handle++) {
        uint64_t object = peek_u64(reader, store + handle * WORD);
        if (object % WORD == 0)
            walk_find_value(walk, (struct zval){.type = ZVAL_OBJECT, .address = object});
    }
}

static uint32_t search_handlers(struct walk *walk, const char *name, uint64_t pointer)
{
    uint32_t root = add_root(walk, ROOT_FRAME, name);
    walk_search_later(walk, SEARCH_HANDLERS,
                      (struct search_area){pointer, WORD, root, NO_ID, AREA_STRUCT});
    return root;
}

/* SPL keeps its autoloaders in a static table, of small structs that start with a function. */
static bool is_table_of_autoloaders(struct walk *walk, uint64_t address)
{
    const struct value_reader *reader = &walk->reader;
    struct block block;
    struct ztable table;
    struct ztable_entry entry;
    if (!blocks_find(&walk->blocks, address, &block) || block.address != address ||
        !ztable_read(reader, address, &table) || !table.used ||
        !ztable_read_entry(reader, &table, table.used - 1, &entry) ||
        entry.value.type != ZVAL_INTERNAL ||
        !blocks_find(&walk->blocks, entry.value.address, &block) || block.size > LARGEST_AUTOLOADER)
        return false;
    uint64_t function = peek_u64(reader, entry.value.address);
    walk->name.size = 0;
    return peek_u8(reader, function + reader->layout->function_type) ==
               reader->layout->function_type_user &&
           zstring_read(reader, peek_u64(reader, function + reader->layout->function_name), 1,
                        &walk->name, NULL);
}

static void walk_handlers(struct walk *walk, const struct heap_globals *globals)
{
    const struct php_layout *layout = walk->reader.layout;
    uint64_t executor = globals->executor;
    walk_hold_at(
        walk, search_handlers(walk, "(error handlers)", executor + layout->executor_error_handlers),
        text_step(NO_ID), executor + layout->executor_error_handler);
    walk_hold_at(walk,
                 search_handlers(walk, "(exception handlers)",
                                 executor + layout->executor_exception_handlers),
                 text_step(NO_ID), executor + layout->executor_exception_handler);
    search_handlers(walk, "(shutdown functions)",
                    globals->basic + layout->basic_shutdown_functions);
    search_handlers(walk, "(output buffers)", globals->output + layout->output_handlers);
}

static void walk_global_area(struct walk *walk, struct global_area area, uint32_t owner)
{
    for (uint64_t word = area.start; word < area.end; word += WORD)
        if (is_table_of_autoloaders(walk, peek_u64(&walk->reader, word)))
            search_handlers(walk, "(autoloaders)", word);
    walk_search_later(
        walk, SEARCH_LEFTOVERS,
        (struct search_area){area.start, area.end - area.start, owner, NO_ID, AREA_STRUCT});
}

static void walk_roots(struct walk *walk, const struct heap_globals *globals)
{
    const struct value_reader *reader = &walk->reader;
    const struct php_layout *layout = reader->layout;
    uint64_t executor = globals->executor;
    uint32_t tables = add_root(walk, ROOT_ENGINE, "(other tables)");
    uint32_t stack = add_root(walk, ROOT_ENGINE, "(VM stack)");
    walk_interned_strings(walk, globals->compiler + layout->compiler_strings);
    walk_arenas(walk, peek_u64(reader, globals->compiler + layout->compiler_arena));
    for (uint64_t page = peek_u64(reader, executor + layout->executor_stack_page);
         walk_claim(walk, stack, page);)
        page = peek_u64(reader, page + layout->stack_page_previous);
    walk_object_store(walk, executor, add_root(walk, ROOT_ENGINE, "(table of objects)"));
    /* This list doesn't hold its resources. */
    struct ztable resources;
    walk_claim_table(walk, tables, executor + layout->executor_resources, &resources);

    walk_variables(walk, 0, ROOT_VARIABLE, tables, executor + layout->executor_symbols, STR(""));
    walk_classes(walk, peek_u64(reader, executor + layout->executor_classes),
                 add_root(walk, ROOT_ENGINE, "(class tables)"));
    walk_functions(walk, peek_u64(reader, executor + layout->executor_functions));
    walk_constants(walk, 0, peek_u64(reader, executor + layout->executor_constants));
    walk_frames(walk, 0, stack, peek_u64(reader, executor + layout->executor_frame));
    walk_handlers(walk, globals);
    for (size_t i = 0; i < globals->area_count; i++)
        walk_global_area(walk, globals->areas[i], tables);
}

/* A cycle of arrays alone shows by the collector's mark on one of them. */
static void add_if_suspected(void *context, uint64_t address)
{
    struct walk *walk = context;
    if (peek_u32(&walk->reader, address + sizeof(uint32_t)) >> COLLECTOR_SHIFT)
        walk_find_value(walk, (struct zval){.type = ZVAL_ARRAY, .address = address});
}

static void attach_roots(struct walk *walk, uint32_t parent, enum root_rank rank)
{
    size_t position = walk->graph.order.count;
    vector_each (root, &walk->roots)
        if (root->rank == rank)
            graph_attach(&walk->graph, parent, root->vertex, text_step(root->text));
    graph_reach(&walk->graph, position, NULL);
}

/* A value that no root leads to is garbage if all its references come from others like it. What
 * such values point to is not kept alive by them, so those arcs are dropped. */
static void attach_unreached(struct walk *walk, uint32_t parent, struct str name, bool is_garbage)
{
    struct graph *graph = &walk->graph;
    graph_attach(graph, 0, parent, text_step(string_table_intern(&graph->texts, name)));
    bool *closed = xcalloc(graph->vertices.count, sizeof *closed);
    vector_each (vertex, &graph->order)
        closed[*vertex] = true;
    for (uint32_t id = 0; id < graph->vertices.count; id++) {
        const struct vertex *vertex = &graph->vertices.items[id];
        if (graph_has_reached(graph, id) ||
            (vertex->type != ZVAL_OBJECT && vertex->type != ZVAL_ARRAY) ||
            (!is_garbage && vertex->holder_count >= peek_u32(&walk->reader, vertex->address)))
            continue;
        graph_attach(graph, parent, id, text_step(walk->any_element));
        graph_reach(graph, graph->order.count - 1, closed);
    }
    free(closed);
}

void walk_heap(struct walk *walk, struct heap_copy *copy)
{
    *walk = (struct walk){.reader = {&copy->memory, copy->layout}};
    struct graph *graph = &walk->graph;
    blocks_init(&walk->blocks, copy);
    graph_add_vertex(graph, 0, ZVAL_UNDEFINED);
    uint32_t engine = graph_add_vertex(graph, 0, ZVAL_UNDEFINED);
    uint32_t unknown = graph_add_vertex(graph, 0, ZVAL_UNDEFINED);
    uint32_t garbage = graph_add_vertex(graph, 0, ZVAL_UNDEFINED);
    walk->any_element = walk_text(walk, "[*]");
    walk->keys = walk_text(walk, "{keys}");
    walk->internal = walk_text(walk, "->{internal}");
    walk->code = add_root(walk, ROOT_ENGINE, "(compiled code)");
    walk->interned_strings = add_root(walk, ROOT_ENGINE, "(interned strings)");

    walk_roots(walk, &copy->globals);
    walk_finish(walk);
    blocks_each_unowned(&walk->blocks, copy->layout->table_size, add_if_suspected, walk);
    walk_finish(walk);

    graph_begin_paths(graph);
    attach_roots(walk, 0, ROOT_VARIABLE);
    attach_roots(walk, 0, ROOT_FRAME);
    graph_attach(graph, 0, engine, text_step(string_table_intern(&graph->texts, HOLDER_ENGINE)));
    attach_roots(walk, engine, ROOT_ENGINE);
    attach_unreached(walk, unknown, HOLDER_UNKNOWN, false);
    attach_unreached(walk, garbage, HOLDER_GARBAGE, true);
}

void walk_deinit(struct walk *walk)
{
    blocks_deinit(&walk->blocks);
    graph_deinit(&walk->graph);
    vector_deinit(&walk->roots);
    vector_deinit(&walk->unread);
    for (size_t rank = 0; rank < SEARCH_RANKS; rank++)
        vector_deinit(&walk->searches[rank].areas);
    id_map_deinit(&walk->seen);
    id_map_deinit(&walk->class_ids);
    vector_deinit(&walk->classes);
    vector_deinit(&walk->slot_texts);
    buffer_deinit(&walk->name);
}
