#pragma once

#include <elfutils/libdw.h>

#include "symbols/image.h"

/* Opens an image's DWARF with only the sections that stacks need; the rest lose their names.
 * NULL on failure. */
Dwarf *dwarf_sections_open(struct image *image);
