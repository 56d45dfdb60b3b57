#include "symbols/go_rules.h"

#include "base/hash.h"
#include "symbols/module.h"

static const struct rule root_rule = {.kind = RULE_ROOT};
static const struct rule dead_end_rule = {.kind = RULE_DEAD_END};

static enum go_role role_of(const struct go_function *function)
{
    static const struct {
        const char *names;
        enum go_role role;
    } roles[] = {
        {"runtime.asyncPreempt runtime.sigpanic runtime.sigpanic0 runtime.debugCallV2",
         GO_INJECTED},
        {"runtime.asmcgocall", GO_CALLS_C},
        {"runtime.cgocallback", GO_CALLBACK},
        {"runtime.mcall runtime.morestack", GO_SCHEDULES},
        /* Go 1.16 doesn't mark them. */
        {"runtime.systemstack runtime.nanotime1 runtime.walltime1 runtime.gogo runtime.jmpdefer "
         "runtime.sigfwd runtime.callCgoMmap runtime.callCgoMunmap runtime.callCgoSigaction",
         GO_SWITCHES},
    };
    for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
        if (str_is_one_of(function->name, roles[i].names))
            return roles[i].role;
    return function->writes_sp ? GO_SWITCHES : GO_ORDINARY;
}

/* Where the table has an unknown format, a symbol still tells where .debug_frame is wrong. */
static bool find_function(struct module *module, uint64_t address, struct go_function *function)
{
    const struct go_table *table = module_go_table(module);
    struct symbol symbol;
    if (table->function_count)
        return go_function_at(table, address, function);
    if (!module_symbol(module, address, &symbol))
        return false;
    *function = (struct go_function){.name = symbol.name};
    if (str_ends_with(symbol.name, STR(".abi0")))
        function->name.size -= strlen(".abi0");
    return true;
}

const struct rule *go_rule_compile(struct module *module, uint64_t address)
{
    const struct arch *arch = module->image.arch;
    const struct go_table *table = module_go_table(module);
    struct go_function function;
    uint32_t size;
    if (!module->is_go || !find_function(module, address, &function))
        return NULL;
    if (str_is_one_of(function.name, "runtime.goexit runtime.mstart runtime.rt0_go"))
        return &root_rule;
    enum go_role role = role_of(&function);
    if (!arch->go_rule || !table->function_count)
        return role == GO_ORDINARY ? NULL : &dead_end_rule;
    if (!go_frame_size(table, &function, address, &module->budgets.unwinding, &size))
        return NULL;

    struct go_rule *rule = arena_alloc(&module->arena, sizeof *rule);
    *rule = (struct go_rule){.rule.kind = RULE_GO, .role = role, .function = function.start};
    rule->by_table = arch->go_rule(size, rule->places);
    for (size_t i = 0; i < rule->by_table.place_count; i++) {
        if (rule->places[i].number == arch->fp) {
            rule->has_record = true;
            rule->record_offset = rule->by_table.cfa.offset + rule->places[i].offset;
        }
    }
    return &rule->rule;
}

static uint64_t call_target(struct module *module, uint64_t return_address)
{
    struct code_window code = module_code(module, return_address);
    return module->image.arch->call_target(&code, return_address);
}

/* The return address of the function's only call of `target`, or 0. If `line` isn't 0, only calls
 * on that line count. */
static uint64_t only_call(struct module *module, const struct go_function *function,
                          uint64_t target, uint32_t line)
{
    const struct go_table *table = module_go_table(module);
    struct budget *budget = &module->budgets.unwinding;
    if (function->size > image_at(&module->image, function->start).size)
        return 0;
    uint64_t found = 0;
    for (uint64_t offset = table->quantum; offset <= function->size; offset += table->quantum) {
        uint64_t address = function->start + offset;
        if (!budget_lasts(budget))
            return 0;
        if (call_target(module, address) != target ||
            (line && go_line(table, function, address - 1, budget) != line))
            continue;
        if (found)
            return 0;
        found = address;
    }
    return found;
}

/* The caller is named by the call before `outer`. Failing that, the runtime's habit of writing
 * `systemstack(func() {` helps: such a closure is named after the caller, and has the call's line.
 */
static uint64_t find_skipped_return(struct module *module, uint64_t switcher, uint64_t callee,
                                    uint64_t outer)
{
    const struct go_table *table = module_go_table(module);
    struct budget *budget = &module->budgets.unwinding;
    struct go_function caller, closure;
    bool is_known = go_function_at(table, call_target(module, outer), &caller);
    uint64_t found = is_known ? only_call(module, &caller, switcher, 0) : 0;

    struct str parent, number;
    if (found || !go_function_at(table, callee, &closure) ||
        !str_cut(closure.name, STR(".func"), &parent, &number) ||
        (!is_known && !go_function_named(table, parent, budget, &caller)))
        return found;
    uint32_t line = go_line(table, &closure, closure.start, budget);
    return line ? only_call(module, &caller, switcher, line) : 0;
}

uint64_t go_find_skipped_return(struct module *module, const struct go_rule *switcher,
                                uint64_t callee, uint64_t outer)
{
    const uint64_t question[] = {switcher->function, callee, outer};
    uint64_t key = hash_bytes(question, sizeof question);
    const uint64_t *answer = pointer_map_get(&module->skipped_returns, key);
    if (!answer) {
        if (!budget_begin(&module->budgets.unwinding))
            return 0;
        uint64_t found = find_skipped_return(module, switcher->function, callee, outer);
        budget_end(&module->budgets.unwinding);
        answer = arena_copy(&module->arena, &found, sizeof found);
        pointer_map_set(&module->skipped_returns, key, answer);
    }
    return *answer;
}
