/* One unit's table of files and lines, in DWARF 2 to 5. All zeroes is an empty table.
 *
 * libdw has a reader too, but it sorts the rows of all sequences together. Those of code that the
 * linker dropped then lie among the real ones, and can't be told from them. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "symbols/dwarf_sections.h"

struct line_table {
    VECTOR(struct line_file) files;
    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;
    struct str program;
    struct line_encoding {
        uint8_t instruction_size, line_range, first_special;
        int8_t line_base;
        struct str operand_counts;
    } encoding;
    struct arena paths;
};

/* Reads the files of the table at `offset`. `build_folder` is the unit's. */
void line_table_open(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t offset, struct str build_folder, struct budget *budget);
void line_table_close(struct line_table *table);

/* Empty if there is no such file. It lasts as long as the table and its sections. */
struct str line_table_file(struct line_table *table, uint64_t number, struct budget *budget);

/* The first call reads the rows. */
bool line_table_find(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t address, struct budget *budget, uint32_t *file, uint32_t *line);
