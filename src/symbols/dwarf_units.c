#include "symbols/dwarf_units.h"

#include <dwarf.h>

/* About what libdw allocates for a unit, an abbreviation, and each byte of .debug_aranges. */
enum { UNIT_BYTES = 1536, ABBREVIATION_BYTES = 96, BYTES_PER_ARANGES_BYTE = 8 };

/* An abbreviation lists an entry's attributes. libdw goes through that list for each entry that it
 * skips, in a single call that can't be interrupted. Real ones take a few dozen bytes. */
enum { LONGEST_ABBREVIATION = 512 };

struct die_range {
    uint64_t start, end;
    Dwarf_Die die;
};

struct dwarf_unit {
    Dwarf_Die die;
    bool has_functions, has_lines;
    die_ranges functions;
    struct line_table lines;
};

void dwarf_units_deinit(struct dwarf_units *units)
{
    vector_each (unit, &units->opened) {
        vector_deinit(&(*unit)->functions);
        line_table_close(&(*unit)->lines);
        free(*unit);
    }
    vector_deinit(&units->opened);
    vector_deinit(&units->ranges);
    id_map_deinit(&units->by_handle);
    dwarf_sections_deinit(&units->own);
    dwarf_sections_deinit(&units->shared);
}

static void check_abbreviations(struct budget *budget, Dwarf_Die *unit)
{
    size_t length;
    for (Dwarf_Off offset = 0; budget_lasts(budget); offset += length) {
        const Dwarf_Abbrev *abbreviation = dwarf_getabbrev(unit, offset, &length);
        if (!abbreviation || abbreviation == DWARF_END_ABBREV)
            return;
        if (length > LONGEST_ABBREVIATION)
            budget_refuse(budget, "has debug information that no compiler writes");
        budget_take(budget, ABBREVIATION_BYTES);
    }
}

static struct dwarf_unit *open_unit(struct dwarf_units *units, Dwarf_CU *handle)
{
    uint32_t id =
        id_map_intern(&units->by_handle, (uintptr_t)handle, (uint32_t)units->opened.count);
    if (id == units->opened.count) {
        struct dwarf_unit *unit = xcalloc(1, sizeof *unit);
        vector_push(&units->opened, unit);
        if (dwarf_cu_die(handle, &unit->die, NULL, NULL, NULL, NULL, NULL, NULL))
            check_abbreviations(units->budget, &unit->die);
    }
    return units->opened.items[id];
}

/* Walking the tree. */

/* An entry says where its next sibling is, and a damaged one can point among its own children. A
 * walk only ever goes forwards, since it would otherwise double with each such entry. */
struct walk {
    struct dwarf_units *units;
    const void *furthest;
};

static bool walk_reaches(struct walk *walk, const Dwarf_Die *die)
{
    if ((uintptr_t)die->addr <= (uintptr_t)walk->furthest)
        return false;
    walk->furthest = die->addr;
    return true;
}

static bool first_child(struct walk *walk, Dwarf_Die *parent, Dwarf_Die *child)
{
    return budget_lasts(walk->units->budget) && dwarf_child(parent, child) == 0 &&
           walk_reaches(walk, child);
}

static bool next_sibling(struct walk *walk, Dwarf_Die *die)
{
    return budget_lasts(walk->units->budget) && dwarf_siblingof(die, die) == 0 &&
           walk_reaches(walk, die);
}

#define each_child(walk, parent, die) \
    for (bool more = first_child(walk, parent, die); more; more = next_sibling(walk, die))

/* From an address to its unit. */

static void add_ranges(struct dwarf_units *units, Dwarf_Die *die, die_ranges *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         budget_lasts(units->budget) && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (dwarf_sections_has_code(&units->own, start, end) &&
            budget_take(units->budget, 2 * sizeof(struct die_range)))
            vector_push(ranges, (struct die_range){start, end, *die});
}

static bool find_range(const die_ranges *ranges, uint64_t address, uint64_t likely_start,
                       Dwarf_Die *die)
{
    bool found = false;
    vector_each (range, ranges) {
        if (address < range->start || address >= range->end)
            continue;
        if (!found || range->start == likely_start)
            *die = range->die;
        found = true;
        if (range->start == likely_start)
            break;
    }
    return found;
}

static bool find_in_index(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit)
{
    Dwarf_Aranges *index;
    Dwarf_Addr start;
    Dwarf_Word size;
    Dwarf_Off offset;
    if (units->own.index.size > budget_bytes_left(units->budget) / BYTES_PER_ARANGES_BYTE)
        return false;
    return dwarf_getaranges(units->own.dwarf, &index, NULL) == 0 &&
           dwarf_getarangeinfo(dwarf_getarange_addr(index, address), &start, &size, &offset) == 0 &&
           dwarf_sections_has_code(&units->own, start, start + size) &&
           dwarf_offdie(units->own.dwarf, offset, unit);
}

bool dwarf_units_find(struct dwarf_units *units, uint64_t address, Dwarf_Die *unit)
{
    if (find_in_index(units, address, unit))
        return true;

    /* clang writes no .debug_aranges, so list the units' own ranges. */
    if (!units->are_listed)
        for (Dwarf_CU *next = NULL;
             budget_lasts(units->budget) && budget_take(units->budget, UNIT_BYTES) &&
             dwarf_get_units(units->own.dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
            if (unit->addr)
                add_ranges(units, unit, &units->ranges);
    units->are_listed = true;
    return find_range(&units->ranges, address, 0, unit);
}

/* Functions. */

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block;
}

/* libdw's own search misses functions within namespaces, and starts afresh for every address. */
static void list_functions(struct walk *walk, Dwarf_Die *parent, int depth, die_ranges *functions)
{
    Dwarf_Die die;
    each_child(walk, parent, &die)
    {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            add_ranges(walk->units, &die, functions);
        if (may_hold_functions(tag) && depth < DEEPEST_NESTING)
            list_functions(walk, &die, depth + 1, functions);
    }
}

bool dwarf_units_function(struct dwarf_units *units, Dwarf_Die *unit, uint64_t address,
                          uint64_t start, Dwarf_Die *function)
{
    struct dwarf_unit *opened = open_unit(units, unit->cu);
    if (!opened->has_functions)
        list_functions(&(struct walk){.units = units}, unit, 0, &opened->functions);
    opened->has_functions = true;
    return find_range(&opened->functions, address, start, function);
}

static bool find_inlined(struct walk *walk, Dwarf_Die *scope, uint64_t address, int depth,
                         Dwarf_Die *call)
{
    Dwarf_Die die;
    each_child(walk, scope, &die)
    {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *call = die;
            return true;
        }
        /* A block's own ranges may be missing, or narrower than its children's. */
        if (tag == DW_TAG_lexical_block && depth < DEEPEST_NESTING &&
            find_inlined(walk, &die, address, depth + 1, call))
            return true;
    }
    return false;
}

bool dwarf_units_inlined(struct dwarf_units *units, Dwarf_Die *scope, uint64_t address,
                         Dwarf_Die *call)
{
    return find_inlined(&(struct walk){.units = units}, scope, address, 0, call);
}

/* Moves `scope` to its child that is, or holds, `die`: children are in order of address. */
static bool descend_towards(struct dwarf_units *units, const Dwarf_Die *die, Dwarf_Die *scope)
{
    struct walk walk = {.units = units};
    Dwarf_Die parent = *scope, child;
    each_child(&walk, &parent, &child)
    {
        if (child.addr > die->addr)
            break;
        *scope = child;
    }
    return scope->addr != parent.addr;
}

size_t dwarf_units_scopes(struct dwarf_units *units, Dwarf_Die *die,
                          Dwarf_Die scopes[static DEEPEST_NESTING])
{
    Dwarf_Die scope = open_unit(units, die->cu)->die;
    size_t count = 0;
    while (count < DEEPEST_NESTING && descend_towards(units, die, &scope) &&
           scope.addr != die->addr)
        scopes[count++] = scope;
    return count;
}

/* Lines. */

static struct line_table *lines_of(struct dwarf_units *units, Dwarf_CU *handle)
{
    struct dwarf_unit *unit = open_unit(units, handle);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit->has_lines &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0) {
        bool is_own = dwarf_cu_getdwarf(handle) == units->own.dwarf;
        const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
        line_table_open(&unit->lines, is_own ? &units->own : &units->shared, offset, str_of(folder),
                        units->budget);
    }
    unit->has_lines = true;
    return &unit->lines;
}

struct str dwarf_units_file(struct dwarf_units *units, Dwarf_CU *unit, uint64_t number)
{
    return line_table_file(lines_of(units, unit), number, units->budget);
}

struct str dwarf_units_line(struct dwarf_units *units, Dwarf_CU *unit, uint64_t address,
                            uint32_t *line)
{
    struct line_table *table = lines_of(units, unit);
    uint32_t file;
    *line = 0;
    return line_table_find(table, &units->own, address, units->budget, &file, line)
               ? line_table_file(table, file, units->budget)
               : STR("");
}
