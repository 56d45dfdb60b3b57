/* Makes the graph of a copied heap. Every allocation gets one owner at most.
 *
 * Where a header describes a struct, its pointers are followed as they are: they are *held*. Other
 * structs, such as those of SPL's containers, are *searched* afterwards. A pointer found there
 * counts only if it leads to an allocation that has no owner, or to a value with more references
 * than its known holders account for. */
#pragma once

#include "php/heap/blocks.h"
#include "php/heap/graph.h"

/* Searches are made in this order, the most reliable first. */
enum search_rank {
    SEARCH_CONTAINERS,
    SEARCH_OBJECTS,
    SEARCH_HANDLERS,
    SEARCH_CODE,
    SEARCH_RESOURCES,
    SEARCH_TEMPORARIES,
    SEARCH_LEFTOVERS,
    SEARCH_RANKS,
};

/* A value is known by its shortest path from the first of these that leads to it. */
enum root_rank { ROOT_VARIABLE, ROOT_FRAME, ROOT_ENGINE, ROOT_RANKS };

struct root {
    uint32_t vertex, text;
    enum root_rank rank;
};

struct search_area {
    uint64_t address, size;
    uint32_t owner;
    uint32_t text; /* the step to what is found; NO_ID for none */
    enum area_kind {
        AREA_STRUCT,
        AREA_CODE,   /* its pointers may skip the first item of an allocation */
        AREA_VALUES, /* only zvals count, since it may hold stale bytes */
    } kind;
};

struct walk {
    struct value_reader reader;
    struct blocks blocks;
    struct graph graph;
    uint32_t code, interned_strings;      /* the vertices that own those */
    uint32_t any_element, keys, internal; /* texts */

    VECTOR(struct root) roots;
    VECTOR(uint32_t) unread; /* vertices */
    struct search_queue {
        VECTOR(struct search_area) areas;
        size_t done;
    } searches[SEARCH_RANKS];
    struct id_map seen; /* frames, functions and constants */
    struct id_map class_ids;
    VECTOR(struct walked_class) classes;
    VECTOR(uint32_t) slot_texts;
    struct buffer name;
};

struct walked_class {
    enum class_kind {
        CLASS_PLAIN,
        CLASS_CLOSURE,
        CLASS_GENERATOR,
        CLASS_FIBER,
        CLASS_CONTAINER,
        CLASS_WEAK_REFERENCE,
    } kind;
    uint32_t name; /* NO_ID if it is no class */
    uint32_t slot_count;
    size_t first_slot_text;
};

/* walk.c */

uint32_t walk_text(struct walk *walk, const char *format, ...) PRINTF_LIKE(2);

static inline struct step text_step(uint32_t text)
{
    return (struct step){text == NO_ID ? STEP_NONE : STEP_TEXT, text};
}

/* True the first time that it is given an address. */
bool walk_is_new(struct walk *walk, uint64_t address);

/* Gives `owner` the allocation around the address, unless it has one. */
bool walk_claim(struct walk *walk, uint32_t owner, uint64_t address);

/* The value's vertex, added if it is new. NO_ID unless the heap has such a value there. */
uint32_t walk_find_value(struct walk *walk, struct zval value);

void walk_hold(struct walk *walk, uint32_t holder, struct step step, struct zval value);
void walk_hold_at(struct walk *walk, uint32_t holder, struct step step, uint64_t zval);

/* Reads a table, and gives its slots to `owner`. Fails if they have an owner or don't fit. */
bool walk_claim_table(struct walk *walk, uint32_t owner, uint64_t address, struct ztable *table);

/* Holds a table's values. `named` is the step to those with string keys. */
void walk_table(struct walk *walk, uint32_t owner, const struct ztable *table,
                enum step_kind named);

void walk_search_later(struct walk *walk, enum search_rank rank, struct search_area area);

/* Claims the allocation that starts at the address, and searches it later. */
void walk_search_block(struct walk *walk, enum search_rank rank, struct search_area area);

/* Reads all new values, and makes all searches. */
void walk_finish(struct walk *walk);

/* objects.c */

const struct walked_class *walk_class(struct walk *walk, uint64_t address);
void walk_object(struct walk *walk, uint32_t vertex);

/* frames.c */

/* A vertex for a variable or the like. `holder` 0 makes it a root. */
uint32_t walk_add_variable(struct walk *walk, uint32_t holder, enum root_rank rank, uint32_t text);

/* The frames from this one to the outermost, for a Fiber, or with `holder` 0, as roots. `stack`
 * gets the pages that they lie in. */
void walk_frames(struct walk *walk, uint32_t holder, uint32_t stack, uint64_t frame);
void walk_frame(struct walk *walk, uint32_t holder, uint64_t address);

/* The text "Class::method()". */
struct str walk_function_name(struct walk *walk, uint64_t function);

/* The table of a function's static variables, or of what a closure uses; 0 without one. */
uint64_t walk_statics_of(struct walk *walk, uint64_t function);

/* What one of the engine's ZEND_MAP_PTR members, at that address, stands for in this thread. */
uint64_t walk_map_pointer(struct walk *walk, uint64_t address);

/* Makes a variable of each entry, named "<prefix>$name". */
void walk_variables(struct walk *walk, uint32_t holder, enum root_rank rank, uint32_t owner,
                    uint64_t address, struct str prefix);

/* roots.c */

/* Walks the whole heap, and finds a path to each vertex. */
void walk_heap(struct walk *walk, struct heap_copy *copy);
void walk_deinit(struct walk *walk);
