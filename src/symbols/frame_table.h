/* Finds a function's entry in an unwind table: .eh_frame or .debug_frame. All zeroes is empty. */
#pragma once

#include "symbols/dwarf_sections.h"

struct frame_table {
    const struct image *image;          /* for .eh_frame */
    const struct dwarf_sections *dwarf; /* or this, for .debug_frame */
    struct str index;                   /* the rows of .eh_frame_hdr, in order of address */
    uint64_t index_address;
    VECTOR(struct frame_listing) listing; /* in its place, if there is none */
};

/* A function's entry (FDE), with what it has in common with others (its CIE). */
struct frame_entry {
    uint64_t start, size;
    uint64_t code_factor, data_factor, return_column;
    bool is_signal;
    struct str common_program, program;
};

/* The image or the sections must outlive the table. */
void frame_table_init_eh(struct frame_table *table, const struct image *image,
                         struct budget *budget);
void frame_table_init_debug(struct frame_table *table, const struct dwarf_sections *dwarf,
                            struct budget *budget);
void frame_table_deinit(struct frame_table *table);

bool frame_table_find(const struct frame_table *table, uint64_t address, struct frame_entry *entry);
