/* Runs an unwind table's program up to an address, in a fixed amount of memory.
 *
 * libdw can too, but it allocates for any register that a program names and for each state that it
 * saves, so that five bytes can take gigabytes. */
#pragma once

#include "arch/arch.h"
#include "symbols/frame_table.h"

enum column_kind {
    COLUMN_UNCHANGED,
    COLUMN_UNDEFINED,
    COLUMN_AT_CFA, /* plus `offset`, like the next two */
    COLUMN_IS_CFA,
    COLUMN_IS_REGISTER,
    COLUMN_AT_EXPRESSION,
    COLUMN_IS_EXPRESSION,
};

struct frame_column {
    enum column_kind kind;
    uint64_t source, offset;
    struct str expression;
};

struct frame_row {
    struct frame_column cfa, columns[MOST_REGISTERS];
};

/* Fails if the program is damaged, or the budget runs out. */
bool frame_row_at(const struct frame_entry *entry, uint64_t address, struct budget *budget,
                  struct frame_row *row);
