/* Files, lines and inlined functions, from DWARF. */
#pragma once

#include "symbols/address_space.h"
#include "symbols/debug_file.h"
#include "symbols/dwarf_sections.h"

struct debug_info;

/* NULL if the image has no DWARF that can be read. The image and the budget must outlive the
 * result. This changes the image's section headers, so don't look for debug sections in it
 * afterwards. */
struct debug_info *debug_info_new(struct image *image, const struct debug_search *search,
                                  struct budget *budget);
/* NULL is allowed. */
void debug_info_free(struct debug_info *info);

const struct dwarf_sections *debug_info_sections(const struct debug_info *info);

typedef VECTOR(struct source_frame) source_frames;

/* Fills `frames` with those at `address`, innermost first, or none if nothing is known. Their
 * strings belong to `arena` or to `info`. */
void debug_info_locate(struct debug_info *info, uint64_t address, uint64_t function_start,
                       struct arena *arena, source_frames *frames);
