#pragma once

#include <elfutils/libdw.h>

#include "symbols/image.h"

/* An image's DWARF, with only the sections that stacks need. All zeroes is none. */
struct dwarf_sections {
    Dwarf *dwarf;
    struct pages inflated;
};

/* Hides the image's other debug sections by clearing their names. Fails if libdw can't read the
 * DWARF, and leaves `sections` all zeroes. */
bool dwarf_sections_init(struct dwarf_sections *sections, struct image *image);
void dwarf_sections_deinit(struct dwarf_sections *sections);
