/* Finds the unit, the function and the line at an address, and walks DWARF's tree of entries within
 * a budget. Nothing here leads to code that the linker dropped. */
#pragma once

#include "base/hash.h"
#include "symbols/line_table.h"

/* Bounds the recursion that a damaged file could ask for. */
enum { DEEPEST_NESTING = 256 };

typedef VECTOR(struct die_range) die_ranges;

/* All zeroes but for `budget` is empty. */
struct dwarf_units {
    struct budget *budget;
    struct dwarf_sections own, shared; /* the second from the file that dwz made, if any */
    bool are_listed;
    die_ranges ranges;
    struct id_map by_handle;
    VECTOR(struct dwarf_unit *) opened;
};

void dwarf_units_deinit(struct dwarf_units *units);

bool dwarf_units_find(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit);

/* `start` is where the function is believed to start, which decides between several. */
bool dwarf_units_function(struct dwarf_units *units, Dwarf_Die *unit, uint64_t address,
                          uint64_t start, Dwarf_Die *function);

/* The outermost call within `scope` that is inlined at `address`. */
bool dwarf_units_inlined(struct dwarf_units *units, Dwarf_Die *scope, uint64_t address,
                         Dwarf_Die *call);

/* The entries that enclose `die`, outermost first and without its unit. Returns their number. */
size_t dwarf_units_scopes(struct dwarf_units *units, Dwarf_Die *die,
                          Dwarf_Die scopes[static DEEPEST_NESTING]);

/* A file by its number in a unit's table; empty if there is none. */
struct str dwarf_units_file(struct dwarf_units *units, Dwarf_CU *unit, uint64_t number);

/* Returns the file, or an empty string. */
struct str dwarf_units_line(struct dwarf_units *units, Dwarf_CU *unit, uint64_t address,
                            uint32_t *line);
