#include "symbols/unwind_rules.h"

#include <dwarf.h>

#include "symbols/dwarf_cursor.h"
#include "symbols/frame_row.h"
#include "symbols/go_rules.h"
#include "symbols/module.h"

/* The longest real expression, which is for a PLT, has nine. */
enum { MOST_OPERATIONS = 64 };

static const struct rule no_rule = {.kind = RULE_NONE};
static const struct rule dead_end_rule = {.kind = RULE_DEAD_END};
static const struct rule root_rule = {.kind = RULE_ROOT};
static const struct rule uncalled_root_rule = {.kind = RULE_ROOT_UNCALLED};

static bool fits_offset(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

static void read_operands(struct cursor *bytes, Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned form = operation->atom - DW_OP_const1u, size = 1U << form / 2;
        uint64_t sign = form % 2 ? UINT64_C(1) << (8 * size - 1) : 0;
        operation->number = (cursor_number(bytes, size) ^ sign) - sign;
        break;
    }
    case DW_OP_pick:
    case DW_OP_deref_size:
        operation->number = cursor_read(bytes, uint8_t);
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        operation->number = cursor_read(bytes, uint16_t);
        break;
    case DW_OP_constu:
    case DW_OP_plus_uconst:
        operation->number = cursor_uleb(bytes);
        break;
    case DW_OP_consts:
    case DW_OP_breg0 ... DW_OP_breg31:
        operation->number = cursor_sleb(bytes);
        break;
    case DW_OP_bregx:
        operation->number = cursor_uleb(bytes);
        operation->number2 = cursor_sleb(bytes);
        break;
    default: /* it has none, or is one that evaluation will fail at */
        break;
    }
}

/* One that is damaged or too long is left empty, and then gives no value. */
static struct place expression_place(struct module *module, const struct frame_column *column,
                                     bool starts_with_cfa)
{
    Dwarf_Op operations[MOST_OPERATIONS];
    size_t count = 0;
    if (starts_with_cfa)
        operations[count++] = (Dwarf_Op){.atom = DW_OP_call_frame_cfa, .offset = UINT64_MAX};
    if (column->kind == COLUMN_AT_CFA || column->kind == COLUMN_IS_CFA)
        operations[count++] = (Dwarf_Op){.atom = DW_OP_plus_uconst, .number = column->offset};
    struct cursor bytes = {.rest = column->expression};
    for (; bytes.rest.size && count < MOST_OPERATIONS; count++) {
        operations[count] = (Dwarf_Op){.offset = column->expression.size - bytes.rest.size};
        operations[count].atom = cursor_read(&bytes, uint8_t);
        read_operands(&bytes, &operations[count]);
    }
    if (bytes.rest.size || bytes.overrun ||
        !budget_take(&module->budgets.unwinding, count * sizeof *operations))
        count = 0;

    struct expression *expression =
        arena_alloc(&module->arena, sizeof *expression + count * sizeof *operations);
    expression->count = count;
    memcpy(expression->operations, operations, count * sizeof *operations);
    bool in_memory = column->kind == COLUMN_AT_CFA || column->kind == COLUMN_AT_EXPRESSION;
    return (struct place){.kind = in_memory ? PLACE_AT_EXPRESSION : PLACE_IS_EXPRESSION,
                          .expression = expression};
}

static struct place compile_place(struct module *module, const struct frame_column *column,
                                  bool is_cfa)
{
    if (column->kind == COLUMN_AT_CFA && fits_offset(column->offset))
        return (struct place){.kind = PLACE_AT_CFA, .offset = (int32_t)column->offset};
    if (column->kind != COLUMN_IS_REGISTER)
        return expression_place(module, column, !is_cfa);
    bool is_usable = column->source < MOST_REGISTERS && fits_offset(column->offset);
    return (struct place){.kind = PLACE_IS_REGISTER,
                          .source = is_usable ? (uint8_t)column->source : MOST_REGISTERS,
                          .offset = (int32_t)column->offset};
}

/* On aarch64, the table of glibc's _dl_runtime_resolve leaves out the two words that the PLT has
 * pushed. That shows in a return address which lies above the frame's base. */
static void include_pushed_words(const struct arch *arch, struct frame_row *row)
{
    enum { PUSHED = 16 };
    const struct frame_column *link = &row->columns[arch->link];
    if (!arch->link || link->kind != COLUMN_AT_CFA || link->offset != PUSHED - sizeof(uint64_t) ||
        row->cfa.kind != COLUMN_IS_REGISTER || row->cfa.source != arch->sp)
        return;
    row->cfa.offset += PUSHED;
    for (unsigned number = 0; number < arch->register_count; number++)
        if (row->columns[number].kind == COLUMN_AT_CFA)
            row->columns[number].offset -= PUSHED;
}

static const struct rule *compile_row(struct module *module, const struct frame_entry *entry,
                                      const struct frame_row *row, bool interrupted)
{
    const struct arch *arch = module->image.arch;
    if (entry->return_column >= MOST_REGISTERS)
        return &no_rule;
    const struct frame_column *return_column = &row->columns[entry->return_column];
    if (return_column->kind == COLUMN_UNDEFINED)
        return &root_rule;
    /* Until a function makes a call, its return address may stay in the link register. */
    const struct frame_column link = {.kind = COLUMN_IS_REGISTER, .source = entry->return_column};
    if (return_column->kind == COLUMN_UNCHANGED && arch->link && interrupted)
        return_column = &link;
    if (return_column->kind == COLUMN_UNCHANGED || row->cfa.kind == COLUMN_UNCHANGED)
        return &no_rule;

    struct rule rule = {.kind = entry->is_signal ? RULE_SIGNAL : RULE_CALLER};
    struct place places[MOST_REGISTERS];
    for (unsigned number = 0; number < arch->register_count; number++) {
        const struct frame_column *column =
            number == arch->pc ? return_column : &row->columns[number];
        if (column->kind == COLUMN_UNCHANGED || column->kind == COLUMN_UNDEFINED ||
            (arch->link && number == arch->link && !entry->is_signal) ||
            (number == arch->sp && column->kind == COLUMN_IS_CFA && column->offset == 0))
            continue;
        places[rule.place_count] = compile_place(module, column, false);
        places[rule.place_count++].number = (uint8_t)number;
    }
    rule.cfa = compile_place(module, &row->cfa, true);
    rule.places = arena_copy(&module->arena, places, rule.place_count * sizeof *places);
    return arena_copy(&module->arena, &rule, sizeof rule);
}

static const struct rule *compile(struct module *module, uint64_t pc, bool interrupted)
{
    /* Check for landmarks first, since the tables around them are missing or describe other
     * code. */
    struct code_window code = module_code(module, pc);
    switch (module->image.arch->landmark(&code)) {
    case LANDMARK_CONTEXT_END:
        return &uncalled_root_rule;
    case LANDMARK_FIBER_END:
    case LANDMARK_THREAD_START:
        return &root_rule;
    case LANDMARK_SIGNAL_RETURN:
        return module->image.arch->signal_return_rule;
    case LANDMARK_CLONE:
        return &no_rule;
    case LANDMARK_FRAMELESS: /* clang before 15 describes no epilogues on aarch64 */
        if (interrupted && module->image.arch->link)
            return module->image.arch->frameless_rule;
        break;
    case LANDMARK_HALF_FRAME:
        if (interrupted && module->image.arch->link)
            return module->image.arch->half_frame_rule;
        break;
    default:
        break;
    }
    if (pc == module->image.entry && module_is_entry_code(module, pc))
        return &root_rule;

    uint64_t address = interrupted ? pc : pc - 1;
    const struct rule *rule = go_rule_compile(module, address);
    if (rule)
        return rule;
    struct frame_entry entry;
    struct frame_row row;
    if (module_frame_entry(module, address, &entry) &&
        frame_row_at(&entry, address, &module->budgets.unwinding, &row)) {
        include_pushed_words(module->image.arch, &row);
        return compile_row(module, &entry, &row, interrupted);
    }
    return module_is_entry_code(module, address) ? &root_rule : &no_rule;
}

const struct rule *module_unwind_rule(struct module *module, uint64_t pc, bool interrupted)
{
    uint64_t key = pc << 1 | interrupted;
    const struct rule *rule = pointer_map_get(&module->unwind_rules, key);
    if (!rule) {
        if (!budget_begin(&module->budgets.unwinding))
            return &dead_end_rule;
        rule = compile(module, pc, interrupted);
        budget_end(&module->budgets.unwinding);
        pointer_map_set(&module->unwind_rules, key, rule);
    }
    return rule;
}
