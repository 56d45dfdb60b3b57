/* The symbols of an ELF file, by address and by name. All zeroes is an empty table. */
#pragma once

#include "symbols/budget.h"
#include "symbols/image.h"

struct symbol {
    struct str name; /* as in the file, less any "@VERSION" */
    uint64_t address, size;
};

/* Borrows from its image. Once its budget has run out, it finds nothing by address. */
struct symbol_table {
    struct str entries, names;
    struct str versions; /* of the dynamic symbols */
    struct str gnu_hash;
    struct budget *budget;

    /* The functions in order of address, listed once there have been many searches. */
    uint64_t searches;
    struct symbol_extent *extents;
    size_t extent_count;
};

/* The exported symbols, found without section headers. */
void symbol_table_init_dynamic(struct symbol_table *table, const struct image *image,
                               struct budget *budget);
/* The full table, which stripping removes. */
void symbol_table_init_full(struct symbol_table *table, const struct image *image,
                            struct budget *budget);
void symbol_table_deinit(struct symbol_table *table);

/* The function that covers `address`; a symbol without a size covers its first byte only. Of
 * aliases it picks the one with the fewest leading underscores. */
bool symbol_table_at(struct symbol_table *table, uint64_t address, struct symbol *symbol);

/* One address for a function and all its clones, given any of them: see `without_clone_marks`.
 * It scans the table. */
uint64_t symbol_table_origin(const struct symbol_table *table, struct symbol clone);

/* A function or variable that the file defines. */
bool symbol_table_find(const struct symbol_table *table, struct str name, struct symbol *symbol);

/* Empty if there is no such entry. */
struct str symbol_table_name(const struct symbol_table *table, size_t index);
