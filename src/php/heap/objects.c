/* What objects hold: their properties, and what builtin classes keep beside those. */
#include "php/heap/walk.h"

enum { MOST_ANCESTORS = 64, MOST_PROPERTIES = 1 << 16, MOST_SLOT_TEXTS = 1 << 22 };

static enum class_kind kind_of_builtin(struct str name)
{
    static const char *const names[] = {
        [CLASS_CLOSURE] = "Closure",
        [CLASS_GENERATOR] = "Generator",
        [CLASS_FIBER] = "Fiber",
        [CLASS_CONTAINER] = ("ArrayObject ArrayIterator SplObjectStorage SplDoublyLinkedList "
                             "SplHeap SplPriorityQueue SplFixedArray WeakMap"),
        [CLASS_WEAK_REFERENCE] = "WeakReference",
    };
    for (size_t kind = CLASS_CLOSURE; kind < ARRAY_SIZE(names); kind++)
        if (str_is_one_of(name, names[kind]))
            return (enum class_kind)kind;
    return CLASS_PLAIN;
}

static enum class_kind find_kind(struct walk *walk, uint64_t address)
{
    enum class_kind kind = CLASS_PLAIN;
    struct zclass class;
    for (int i = 0; i < MOST_ANCESTORS && !kind && zclass_read(&walk->reader, address, &class);
         i++, address = class.parent) {
        walk->name.size = 0;
        if (class.is_builtin && zclass_read_name(&walk->reader, address, &walk->name))
            kind = kind_of_builtin(buffer_str(&walk->name));
    }
    return kind;
}

static struct walked_class read_class(struct walk *walk, uint64_t address)
{
    const struct value_reader *reader = &walk->reader;
    struct zclass class;
    walk->name.size = 0;
    if (!zclass_read(reader, address, &class) || class.slot_count > MOST_PROPERTIES ||
        walk->slot_texts.count > MOST_SLOT_TEXTS || !zclass_read_name(reader, address, &walk->name))
        return (struct walked_class){.name = NO_ID};
    uint32_t name = string_table_intern(&walk->graph.texts, buffer_str(&walk->name));
    size_t first_slot_text = walk->slot_texts.count;
    for (uint32_t slot = 0; slot < class.slot_count; slot++) {
        uint64_t property = zclass_slot_property(reader, &class, slot);
        walk->name.size = 0;
        buffer_append(&walk->name, STR("->"));
        bool is_named =
            property &&
            zproperty_read_name(reader, peek_u64(reader, property + reader->layout->property_name),
                                &walk->name);
        vector_push(&walk->slot_texts,
                    is_named ? string_table_intern(&walk->graph.texts, buffer_str(&walk->name))
                             : walk->internal);
    }
    return (struct walked_class){find_kind(walk, address), name, class.slot_count, first_slot_text};
}

const struct walked_class *walk_class(struct walk *walk, uint64_t address)
{
    uint32_t id = id_map_intern(&walk->class_ids, address, (uint32_t)walk->classes.count);
    if (id == walk->classes.count)
        vector_push(&walk->classes, read_class(walk, address));
    return &walk->classes.items[id];
}

static void walk_closure(struct walk *walk, uint32_t vertex, uint64_t address)
{
    const struct value_reader *reader = &walk->reader;
    const struct php_layout *layout = reader->layout;
    uint64_t function = address + layout->closure_function;
    walk_hold_at(walk, vertex, text_step(string_table_intern(&walk->graph.texts, STR("->{$this}"))),
                 function + layout->function_size);
    if (zfunction_is_builtin(reader, function))
        return;
    /* One that was made from a named function shares that function's static variables. */
    if (!(peek_u32(reader, function + layout->function_flags) & layout->function_flag_fake_closure))
        walk_variables(walk, vertex, ROOT_FRAME, vertex, walk_statics_of(walk, function),
                       STR("use "));
    uint64_t cache = peek_u64(reader, function + layout->function_own_cache);
    struct block block;
    if (blocks_find(&walk->blocks, cache, &block) && block.address == cache)
        walk_claim(walk, vertex, cache);
    if (walk_is_new(walk, peek_u64(reader, function + layout->function_ops)))
        walk_search_later(
            walk, SEARCH_CODE,
            (struct search_area){function, layout->function_size, walk->code, NO_ID, AREA_CODE});
}

/* A builtin class has its own struct before the object, or in a few cases, after it. */
static void walk_builtin_part(struct walk *walk, uint32_t vertex, uint64_t address,
                              enum class_kind kind)
{
    const struct php_layout *layout = walk->reader.layout;
    struct block block;
    if (kind == CLASS_WEAK_REFERENCE || !blocks_find(&walk->blocks, address, &block))
        return;
    struct search_area area = {block.address, address - block.address, vertex, walk->internal,
                               AREA_STRUCT};
    if (kind == CLASS_CLOSURE) {
        walk_closure(walk, vertex, address);
    } else if (kind == CLASS_GENERATOR) {
        uint64_t frame = peek_u64(&walk->reader, address + layout->generator_frame);
        if (walk_claim(walk, vertex, frame))
            walk_frame(walk, vertex, frame);
        area.address = address + layout->generator_frame;
        area.size = layout->generator_placeholder - layout->generator_frame;
    } else if (kind == CLASS_FIBER) {
        walk_frames(walk, vertex, vertex, peek_u64(&walk->reader, address + layout->fiber_frame));
        area.address = address + layout->object_slots;
        area.size = block.address + block.size - area.address;
    } else if (kind == CLASS_CONTAINER) {
        area.text = walk->any_element;
    }
    walk_search_later(walk, kind == CLASS_CONTAINER ? SEARCH_CONTAINERS : SEARCH_OBJECTS, area);
}

void walk_object(struct walk *walk, uint32_t vertex)
{
    const struct php_layout *layout = walk->reader.layout;
    uint64_t address = walk->graph.vertices.items[vertex].address;
    struct walked_class class =
        *walk_class(walk, peek_u64(&walk->reader, address + layout->object_class));
    walk->graph.vertices.items[vertex].class = class.name;
    for (uint32_t slot = 0; slot < class.slot_count; slot++)
        walk_hold_at(walk, vertex, text_step(walk->slot_texts.items[class.first_slot_text + slot]),
                     address + layout->object_slots + (uint64_t)slot * layout->value_size);

    /* A cast between an array and an object leaves the two sharing one table. */
    uint64_t properties = peek_u64(&walk->reader, address + layout->object_properties);
    struct ztable table;
    if (properties && peek_u32(&walk->reader, properties) > 1)
        walk_hold(walk, vertex, text_step(NO_ID),
                  (struct zval){.type = ZVAL_ARRAY, .address = properties});
    else if (properties && walk_claim(walk, vertex, properties) &&
             walk_claim_table(walk, vertex, properties, &table))
        walk_table(walk, vertex, &table, STEP_PROPERTY);
    walk_builtin_part(walk, vertex, address, class.kind);
}
