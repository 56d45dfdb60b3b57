/* The table that every Go program keeps for its own tracebacks, .gopclntab, which stripping leaves
 * in place. It has the formats of Go 1.16, 1.18, and 1.20 and later. All zeroes is an empty one. */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/image.h"

/* Borrows from its image. */
struct go_table {
    const struct image *image;
    unsigned format;  /* the first minor version of Go that had it: 16, 18 or 20 */
    unsigned quantum; /* the size of the shortest instruction */
    size_t function_count;
    struct str functions, names, units, files, programs;
    uint64_t code_start, data_start; /* what offsets count from, since format 18 */
};

struct go_function {
    struct str name;
    uint64_t start, size;
    uint32_t first_line; /* 0 before format 20 */
    bool writes_sp;      /* in ways that its table can't describe; not told before Go 1.17 */

    /* Private. A program maps each address in the function to a number. */
    uint32_t frame_program, file_program, line_program, inline_program;
    uint32_t unit;
    uint64_t inlined_calls;
};

/* Leaves the table empty if the image has none that can be read. */
void go_table_init(struct go_table *table, const struct image *image);

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* It scans the table. */
bool go_function_named(const struct go_table *table, struct str name, struct budget *budget,
                       struct go_function *function);

/* How far the function has moved sp from where it was at its first instruction. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
                   uint64_t address, struct budget *budget, uint32_t *size);

/* 0 if unknown. In inlined code it is the inlined function's. */
uint32_t go_line(const struct go_table *table, const struct go_function *function, uint64_t address,
                 struct budget *budget);

/* Fills `frames` with those at `address`, innermost first, or none if any is unknown. Their strings
 * belong to the image. */
void go_table_locate(const struct go_table *table, uint64_t address, struct budget *budget,
                     source_frames *frames);
