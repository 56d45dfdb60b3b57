#include "symbols/frame_row.h"

#include <dwarf.h>

#include "symbols/dwarf_cursor.h"

/* Compilers save one state at a time. */
enum { MOST_SAVED_ROWS = 8, OPERAND_BITS = 0x3f };

struct machine {
    const struct frame_entry *entry;
    struct cursor program;
    uint64_t address;
    struct frame_row *row;
    struct frame_row initial, saved[MOST_SAVED_ROWS];
    size_t saved_count;
    struct frame_column unused; /* for the registers that no caller depends on */
};

static struct frame_column *column_of(struct machine *machine, uint64_t number)
{
    return number < MOST_REGISTERS ? &machine->row->columns[number] : &machine->unused;
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number < MOST_REGISTERS)
        machine->row->columns[number] = machine->initial.columns[number];
}

static uint64_t read_factored(struct machine *machine, bool is_signed)
{
    return cursor_leb128(&machine->program, is_signed) * machine->entry->data_factor;
}

static struct frame_column read_expression(struct machine *machine, enum column_kind kind)
{
    struct str bytes = cursor_bytes(&machine->program, cursor_uleb(&machine->program));
    return (struct frame_column){.kind = kind, .expression = bytes};
}

static struct frame_column from_cfa(enum column_kind kind, uint64_t offset)
{
    return (struct frame_column){.kind = kind, .offset = offset};
}

/* The instructions that start with a register, and say where it is. */
static bool define_column(struct machine *machine, uint8_t opcode)
{
    struct frame_column *column = column_of(machine, cursor_uleb(&machine->program));
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        *column = from_cfa(COLUMN_AT_CFA, read_factored(machine, opcode != DW_CFA_offset_extended));
        return true;
    case DW_CFA_GNU_negative_offset_extended:
        *column = from_cfa(COLUMN_AT_CFA, -read_factored(machine, false));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        *column = from_cfa(COLUMN_IS_CFA, read_factored(machine, opcode != DW_CFA_val_offset));
        return true;
    case DW_CFA_undefined:
        *column = (struct frame_column){.kind = COLUMN_UNDEFINED};
        return true;
    case DW_CFA_same_value:
        *column = (struct frame_column){.kind = COLUMN_UNCHANGED};
        return true;
    case DW_CFA_register:
        *column = (struct frame_column){.kind = COLUMN_IS_REGISTER,
                                        .source = cursor_uleb(&machine->program)};
        return true;
    case DW_CFA_expression:
        *column = read_expression(machine, COLUMN_AT_EXPRESSION);
        return true;
    case DW_CFA_val_expression:
        *column = read_expression(machine, COLUMN_IS_EXPRESSION);
        return true;
    default:
        return false;
    }
}

static bool define_cfa(struct machine *machine, uint8_t opcode)
{
    struct frame_column *cfa = &machine->row->cfa;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf) {
        cfa->kind = COLUMN_IS_REGISTER;
        cfa->source = cursor_uleb(&machine->program);
    }
    if (opcode == DW_CFA_def_cfa_register)
        cfa->source = cursor_uleb(&machine->program);
    else if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        cfa->offset = cursor_uleb(&machine->program);
    else
        cfa->offset = read_factored(machine, true);
    return cfa->kind == COLUMN_IS_REGISTER;
}

static bool run_extended(struct machine *machine, uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* a signature is taken off, whether it is there or not */
        return true;
    case DW_CFA_GNU_args_size:
        cursor_uleb(&machine->program);
        return true;
    case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
        machine->address += cursor_number(&machine->program, 1U << (opcode - DW_CFA_advance_loc1)) *
                            machine->entry->code_factor;
        return true;
    case DW_CFA_restore_extended:
        restore(machine, cursor_uleb(&machine->program));
        return true;
    case DW_CFA_remember_state:
        if (machine->saved_count == MOST_SAVED_ROWS)
            return false;
        machine->saved[machine->saved_count++] = *machine->row;
        return true;
    case DW_CFA_restore_state:
        if (machine->saved_count == 0)
            return false;
        *machine->row = machine->saved[--machine->saved_count];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        return define_cfa(machine, opcode);
    case DW_CFA_def_cfa_expression:
        machine->row->cfa = read_expression(machine, COLUMN_IS_EXPRESSION);
        return true;
    default:
        return define_column(machine, opcode);
    }
}

/* The three commonest instructions have an operand in their opcode. */
static bool run_one(struct machine *machine)
{
    uint8_t opcode = cursor_read(&machine->program, uint8_t), operand = opcode & OPERAND_BITS;
    switch (opcode - operand) {
    case DW_CFA_advance_loc:
        machine->address += operand * machine->entry->code_factor;
        return true;
    case DW_CFA_offset:
        *column_of(machine, operand) = from_cfa(COLUMN_AT_CFA, read_factored(machine, false));
        return true;
    case DW_CFA_restore:
        restore(machine, operand);
        return true;
    default:
        return run_extended(machine, opcode);
    }
}

static bool run(struct machine *machine, struct str program, uint64_t until, struct budget *budget)
{
    machine->program = (struct cursor){.rest = program};
    while (machine->program.rest.size && machine->address <= until)
        if (!run_one(machine) || !budget_lasts(budget))
            return false;
    return !machine->program.overrun;
}

bool frame_row_at(const struct frame_entry *entry, uint64_t address, struct budget *budget,
                  struct frame_row *row)
{
    struct machine machine = {.entry = entry, .address = entry->start, .row = row};
    *row = (struct frame_row){0};
    if (!run(&machine, entry->common_program, address, budget))
        return false;
    machine.initial = *row;
    return run(&machine, entry->program, address, budget);
}
