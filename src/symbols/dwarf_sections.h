#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"
#include "symbols/budget.h"
#include "symbols/image.h"

/* An image's DWARF, with only the sections that stacks need. All zeroes is none. */
struct dwarf_sections {
    Dwarf *dwarf;
    struct pages inflated;
    struct str lines, strings, line_strings, index, frames; /* as inflated */
    VECTOR(struct code_range) code;
};

/* Hides the image's other debug sections by clearing their names. Fails if libdw can't read the
 * DWARF or the budget is too small, and leaves `sections` all zeroes. */
bool dwarf_sections_init(struct dwarf_sections *sections, struct image *image,
                         struct budget *budget);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* Whether the file has code in that range. A linker that drops a function keeps its DWARF, at the
 * address 0, 1, -1 or -2, or at its offset in the section that it came from. */
bool dwarf_sections_has_code(const struct dwarf_sections *sections, uint64_t start, uint64_t end);
