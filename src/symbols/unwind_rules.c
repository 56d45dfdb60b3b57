/* Compiles the rows of a module's call frame information, as libdw reads them, into rules. */
#include "symbols/unwind_rules.h"

#include <dwarf.h>

#include "symbols/module.h"

static const struct rule no_rule = {.kind = RULE_NONE};
static const struct rule dead_end_rule = {.kind = RULE_DEAD_END};
static const struct rule root_rule = {.kind = RULE_ROOT};
static const struct rule uncalled_root_rule = {.kind = RULE_ROOT_UNCALLED};

static bool fits_offset(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

static struct place expression_place(struct arena *arena, enum place_kind kind,
                                     const Dwarf_Op *operations, size_t count)
{
    struct expression *expression =
        arena_alloc(arena, sizeof *expression + count * sizeof *operations);
    expression->count = count;
    memcpy(expression->operations, operations, count * sizeof *operations);
    return (struct place){.kind = kind, .expression = expression};
}

static struct place compile_cfa(struct arena *arena, const Dwarf_Op *operations, size_t count)
{
    const Dwarf_Op *first = operations;
    if (count == 1 && first->atom == DW_OP_bregx && first->number < MOST_REGISTERS &&
        fits_offset(first->number2))
        return (struct place){.kind = PLACE_IS_REGISTER,
                              .source = (uint8_t)first->number,
                              .offset = (int32_t)first->number2};
    return expression_place(arena, PLACE_IS_EXPRESSION, operations, count);
}

static struct place compile_place(struct arena *arena, const Dwarf_Op *operations, size_t count)
{
    const Dwarf_Op *first = operations, *last = &operations[count - 1];
    if (count == 1 && first->atom == DW_OP_regx && first->number < MOST_REGISTERS)
        return (struct place){.kind = PLACE_IS_REGISTER, .source = (uint8_t)first->number};
    if (count == 1 && first->atom == DW_OP_call_frame_cfa)
        return (struct place){.kind = PLACE_AT_CFA};
    if (count == 2 && first->atom == DW_OP_call_frame_cfa && last->atom == DW_OP_plus_uconst &&
        fits_offset(last->number))
        return (struct place){.kind = PLACE_AT_CFA, .offset = (int32_t)last->number};
    if (last->atom == DW_OP_stack_value)
        return expression_place(arena, PLACE_IS_EXPRESSION, operations, count - 1);
    return expression_place(arena, PLACE_AT_EXPRESSION, operations, count);
}

static bool is_the_cfa(const Dwarf_Op *operations, size_t count)
{
    return count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
           operations[1].atom == DW_OP_stack_value;
}

static const struct rule *compile_row(struct module *module, Dwarf_Frame *row)
{
    const struct arch *arch = module->image.arch;
    struct arena *arena = &module->arena;
    bool is_signal;
    int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal);
    struct rule rule = {.kind = is_signal ? RULE_SIGNAL : RULE_CALLER};
    struct place places[MOST_REGISTERS];
    Dwarf_Op room[3], *operations;
    size_t count;

    for (unsigned number = 0; number < arch->register_count; number++) {
        int column = number == arch->pc ? return_column : (int)number;
        if (dwarf_frame_register(row, column, room, &operations, &count) != 0)
            return &no_rule;
        if (count == 0 && number == arch->pc)
            return operations ? &root_rule : &no_rule;
        /* Ignore both "undefined" and "same value". libdw supplies those as defaults where the
         * table says nothing, and up to version 0.188 its defaults wrongly lose rbx. */
        if (count == 0 || (number == arch->sp && is_the_cfa(operations, count)))
            continue;
        places[rule.place_count] = compile_place(arena, operations, count);
        places[rule.place_count++].number = (uint8_t)number;
    }

    if (dwarf_frame_cfa(row, &operations, &count) != 0 || count == 0)
        return &no_rule;
    rule.cfa = compile_cfa(arena, operations, count);
    rule.places = arena_copy(arena, places, rule.place_count * sizeof *places);
    return arena_copy(arena, &rule, sizeof rule);
}

/* Go's unwind tables claim a caller even for its root functions, and for those that switch stacks.
 * Returns the right rule for these, and NULL for any other function. */
static const struct rule *go_rule(struct module *module, uint64_t address)
{
    static const struct {
        const char *function;
        const struct rule *rule;
    } exceptions[] = {
        {"goexit", &root_rule},         {"mstart", &root_rule},
        {"rt0_go", &root_rule},         {"mcall", &dead_end_rule},
        {"morestack", &dead_end_rule},  {"systemstack", &dead_end_rule},
        {"asmcgocall", &dead_end_rule}, {"cgocallback", &dead_end_rule},
        {"nanotime1", &dead_end_rule},
    };
    struct symbol symbol;
    if (!module->is_go || !module_symbol(module, address, &symbol) ||
        !str_consume(&symbol.name, STR("runtime.")))
        return NULL;
    struct str name = symbol.name;
    if (str_ends_with(name, STR(".abi0")))
        name.size -= strlen(".abi0");
    for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++)
        if (str_equal(name, str_of(exceptions[i].function)))
            return exceptions[i].rule;
    return NULL;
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
        return &root_rule;
    case LANDMARK_SIGNAL_RETURN:
        return module->image.arch->signal_return_rule;
    default:
        break;
    }

    uint64_t address = interrupted ? pc : pc - 1;
    const struct rule *rule = go_rule(module, address);
    if (rule)
        return rule;
    Dwarf_Frame *row = module_unwind_row(module, address);
    if (!row)
        return module_is_entry_code(module, address) ? &root_rule : &no_rule;
    rule = compile_row(module, row);
    free(row);
    return rule;
}

const struct rule *module_unwind_rule(struct module *module, uint64_t pc, bool interrupted)
{
    uint64_t key = pc << 1 | interrupted;
    const struct rule *rule = pointer_map_get(&module->unwind_rules, key);
    if (!rule) {
        rule = compile(module, pc, interrupted);
        pointer_map_set(&module->unwind_rules, key, rule);
    }
    return rule;
}
