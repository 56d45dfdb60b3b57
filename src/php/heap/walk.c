/* Strings, arrays and references, and the search of structs that no header describes. */
#include "php/heap/walk.h"

enum {
    TYPE_MASK = 0xf,
    COLLECTOR_SHIFT = 10, /* above it, a value's header has the collector's own bits */
    LARGEST_SMALL_BLOCK = 3072,
    BUFFER_HEADER = 4 * WORD, /* where a large block may link to the next */
    LARGEST_SKIPPED_ITEM = 40,
};

uint32_t walk_text(struct walk *walk, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    uint32_t id = string_table_intern(&walk->graph.texts, str_of(text));
    free(text);
    return id;
}

bool walk_is_new(struct walk *walk, uint64_t address)
{
    uint32_t fresh = (uint32_t)walk->seen.count;
    return id_map_intern(&walk->seen, address, fresh) == fresh;
}

static void give(struct walk *walk, uint32_t owner, const struct block *block)
{
    *block->owner = owner;
    walk->graph.vertices.items[owner].bytes += block->size;
}

bool walk_claim(struct walk *walk, uint32_t owner, uint64_t address)
{
    struct block block;
    if (!blocks_find(&walk->blocks, address, &block) || *block.owner != NO_ID)
        return false;
    give(walk, owner, &block);
    return true;
}

static uint32_t header_of(const struct walk *walk, uint64_t value)
{
    return peek_u32(&walk->reader, value + sizeof(uint32_t));
}

/* `slots->owner` is NULL for a table that has none yet. */
static bool find_slots(struct walk *walk, uint64_t address, struct ztable *table,
                       struct block *slots)
{
    slots->owner = NULL;
    if ((header_of(walk, address) & TYPE_MASK) != ZVAL_ARRAY ||
        !ztable_read(&walk->reader, address, table))
        return false;
    if (!table->capacity)
        return true;
    uint64_t start = table->slots - table->hash_size;
    return blocks_find(&walk->blocks, start, slots) && slots->address == start &&
           *slots->owner == NO_ID &&
           table->hash_size + (uint64_t)table->used * table->slot_size <= slots->size;
}

bool walk_claim_table(struct walk *walk, uint32_t owner, uint64_t address, struct ztable *table)
{
    struct block slots;
    if (!find_slots(walk, address, table, &slots) || !slots.owner)
        return false;
    give(walk, owner, &slots);
    return true;
}

static bool is_whole_object(struct walk *walk, uint64_t address, const struct block *block)
{
    const struct php_layout *layout = walk->reader.layout;
    uint64_t class_address = peek_u64(&walk->reader, address + layout->object_class);
    const struct walked_class *class = walk_class(walk, class_address);
    return class->name != NO_ID &&
           address + layout->object_slots + (uint64_t) class->slot_count * layout->value_size <=
               block->address + block->size;
}

static bool is_whole(struct walk *walk, struct zval value, const struct block *block)
{
    const struct php_layout *layout = walk->reader.layout;
    uint32_t header = header_of(walk, value.address);
    if ((header & TYPE_MASK) != value.type)
        return false;
    if (value.type == ZVAL_OBJECT)
        return is_whole_object(walk, value.address, block);
    if (value.address != block->address)
        return false;
    struct ztable table;
    struct block slots;
    if (value.type == ZVAL_ARRAY)
        return block->size >= layout->table_size && find_slots(walk, value.address, &table, &slots);
    if (header >> COLLECTOR_SHIFT || block->size <= layout->string_bytes)
        return false;
    return value.type != ZVAL_STRING ||
           peek_u64(&walk->reader, value.address + layout->string_length) <
               block->size - layout->string_bytes;
}

uint32_t walk_find_value(struct walk *walk, struct zval value)
{
    struct block block;
    if (value.type < ZVAL_STRING || value.type > ZVAL_REFERENCE ||
        !blocks_find(&walk->blocks, value.address, &block))
        return NO_ID;
    if (*block.owner != NO_ID) {
        const struct vertex *known = &walk->graph.vertices.items[*block.owner];
        return known->address == value.address && known->type == value.type ? *block.owner : NO_ID;
    }
    if (!is_whole(walk, value, &block))
        return NO_ID;
    if (value.type == ZVAL_STRING &&
        header_of(walk, value.address) & walk->reader.layout->string_flag_interned) {
        give(walk, walk->interned_strings, &block);
        return NO_ID;
    }
    uint32_t vertex = graph_add_vertex(&walk->graph, value.address, (uint8_t)value.type);
    give(walk, vertex, &block);
    if (value.type != ZVAL_STRING)
        vector_push(&walk->unread, vertex);
    return vertex;
}

void walk_hold(struct walk *walk, uint32_t holder, struct step step, struct zval value)
{
    uint32_t vertex = walk_find_value(walk, value);
    if (vertex != NO_ID)
        graph_add_arc(&walk->graph, holder, vertex, step);
}

void walk_hold_at(struct walk *walk, uint32_t holder, struct step step, uint64_t zval)
{
    struct zval value;
    if (zval_read(&walk->reader, zval, &value))
        walk_hold(walk, holder, step, value);
}

void walk_search_later(struct walk *walk, enum search_rank rank, struct search_area area)
{
    if (area.size)
        vector_push(&walk->searches[rank].areas, area);
}

void walk_search_block(struct walk *walk, enum search_rank rank, struct search_area area)
{
    struct block block;
    if (!blocks_find(&walk->blocks, area.address, &block) || *block.owner != NO_ID ||
        area.address - block.address > (area.kind == AREA_CODE ? LARGEST_SKIPPED_ITEM : 0))
        return;
    give(walk, area.owner, &block);
    area.address = block.address;
    area.size = block.size > LARGEST_SMALL_BLOCK ? BUFFER_HEADER : block.size;
    walk_search_later(walk, rank, area);
    walk_search_later(walk, rank,
                      (struct search_area){area.address + area.size, block.size - area.size,
                                           area.owner, area.text, AREA_VALUES});
}

static void hold_key(struct walk *walk, uint32_t owner, const struct ztable_entry *entry)
{
    if (entry->key)
        walk_hold(walk, owner, text_step(walk->keys),
                  (struct zval){.type = ZVAL_STRING, .address = entry->key});
}

void walk_table(struct walk *walk, uint32_t owner, const struct ztable *table, enum step_kind named)
{
    struct ztable_entry entry;
    for (uint32_t slot = 0; slot < table->used; slot++) {
        if (!ztable_read_entry(&walk->reader, table, slot, &entry) || !entry.value.type)
            continue;
        hold_key(walk, owner, &entry);
        if (entry.value.type == ZVAL_INTERNAL)
            walk_search_block(walk, SEARCH_OBJECTS,
                              (struct search_area){entry.value.address, .owner = owner,
                                                   .text = walk->any_element});
        else if (entry.key)
            walk_hold(walk, owner, (struct step){named, entry.key}, entry.value);
        else
            walk_hold(walk, owner, (struct step){STEP_INDEX, (uint64_t)entry.index}, entry.value);
    }
}

static void read_value(struct walk *walk, uint32_t vertex)
{
    const struct php_layout *layout = walk->reader.layout;
    uint64_t address = walk->graph.vertices.items[vertex].address;
    struct ztable table;
    switch (walk->graph.vertices.items[vertex].type) {
    case ZVAL_ARRAY:
        if (walk_claim_table(walk, vertex, address, &table))
            walk_table(walk, vertex, &table, STEP_KEY);
        break;
    case ZVAL_OBJECT:
        walk_object(walk, vertex);
        break;
    case ZVAL_REFERENCE:
        walk_hold_at(walk, vertex, text_step(NO_ID), address + layout->reference_value);
        break;
    default:
        walk_search_block(
            walk, SEARCH_RESOURCES,
            (struct search_area){peek_u64(&walk->reader, address + layout->resource_data),
                                 .owner = vertex, .text = walk->internal});
    }
}

/* False if there is no such value. The collector lowers counts while it runs, so a first holder is
 * always believed. */
static bool hold_if_unaccounted(struct walk *walk, const struct search_area *area,
                                struct zval value)
{
    uint32_t vertex = walk_find_value(walk, value);
    if (vertex == NO_ID)
        return false;
    uint32_t holders = walk->graph.vertices.items[vertex].holder_count;
    bool is_storage = area->text == walk->any_element && value.type == ZVAL_ARRAY &&
                      area->address + area->size == walk->graph.vertices.items[area->owner].address;
    if (vertex != area->owner && (!holders || holders < peek_u32(&walk->reader, value.address)))
        graph_add_arc(&walk->graph, area->owner, vertex,
                      text_step(is_storage ? NO_ID : area->text));
    return true;
}

static void search_table(struct walk *walk, enum search_rank rank, struct search_area area,
                         const struct ztable *table)
{
    struct ztable_entry entry;
    for (uint32_t slot = 0; slot < table->used; slot++) {
        if (!ztable_read_entry(&walk->reader, table, slot, &entry) || !entry.value.type)
            continue;
        hold_key(walk, area.owner, &entry);
        area.address = entry.value.address;
        area.size = 0;
        if (entry.value.type == ZVAL_INTERNAL)
            walk_search_block(walk, rank, area);
        else
            hold_if_unaccounted(walk, &area, entry.value);
    }
}

static void search_word(struct walk *walk, enum search_rank rank, const struct search_area *area,
                        uint64_t address)
{
    uint64_t word = peek_u64(&walk->reader, address);
    struct block block;
    struct ztable table;
    if (!blocks_find(&walk->blocks, word, &block)) {
        if ((word >> 32 & TYPE_MASK) == ZVAL_ARRAY &&
            walk_claim_table(walk, area->owner, address, &table))
            search_table(walk, rank, *area, &table);
        return;
    }
    struct zval value = {.type = header_of(walk, word) & TYPE_MASK, .address = word};
    if (!hold_if_unaccounted(walk, area, value)) {
        struct search_area inner = *area;
        inner.address = word;
        walk_search_block(walk, rank, inner);
    }
}

static void search(struct walk *walk, enum search_rank rank, struct search_area area)
{
    struct zval value;
    for (uint64_t offset = 0; offset + WORD <= area.size; offset += WORD) {
        if (area.kind != AREA_VALUES)
            search_word(walk, rank, &area, area.address + offset);
        else if (zval_read(&walk->reader, area.address + offset, &value))
            hold_if_unaccounted(walk, &area, value);
    }
}

void walk_finish(struct walk *walk)
{
    for (enum search_rank rank = 0; rank < SEARCH_RANKS;) {
        struct search_queue *queue = &walk->searches[rank];
        if (walk->unread.count) {
            read_value(walk, walk->unread.items[--walk->unread.count]);
            rank = 0;
        } else if (queue->done < queue->areas.count) {
            search(walk, rank, queue->areas.items[queue->done++]);
        } else {
            queue->done = queue->areas.count = 0;
            rank++;
        }
    }
}
