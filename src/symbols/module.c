#include "symbols/module.h"

#include "symbols/demangle.h"
#include "symbols/plt.h"

enum { LONGEST_ENTRY_CODE = 96 };

static void init_budgets(struct module *module)
{
    struct str path = module->search.path;
    struct warnings *warnings = module->search.warnings;
    budget_init(&module->budgets.unwinding, path, "unwind tables", warnings);
    budget_init(&module->budgets.names, path, "names", warnings);
    budget_init(&module->budgets.source, path, "lines and inlined functions", warnings);
    budget_allow_for_file(&module->budgets.unwinding, module->image.pages.stored_size);
    budget_allow_for_file(&module->budgets.names, module->image.pages.stored_size);
}

void module_init(struct module *module, struct image image, const struct debug_search *search)
{
    *module = (struct module){.image = image, .search = *search};
    module->search.path = arena_str(&module->arena, search->path);
    for (size_t i = 0; i < image.build_id.size; i++)
        module->build_id = arena_printf(&module->arena, "%.*s%02x", STR_ARG(module->build_id),
                                        (uint8_t)image.build_id.data[i]);
    module->is_go = image_section_bytes(&image, ".go.buildinfo").size > 0;
    init_budgets(module);
    symbol_table_init_dynamic(&module->exports, &module->image, &module->budgets.names);
}

void module_deinit(struct module *module)
{
    prover_deinit(&module->prover);
    frame_table_deinit(&module->eh_frame);
    frame_table_deinit(&module->debug_frame);
    debug_info_free(module->debug_info);
    symbol_table_deinit(&module->exports);
    symbol_table_deinit(&module->symbols);
    image_deinit(&module->mini_debug_file);
    image_deinit(&module->debug_file);
    image_deinit(&module->image);
    pointer_map_deinit(&module->unwind_rules);
    pointer_map_deinit(&module->proved_rules);
    pointer_map_deinit(&module->origins);
    pointer_map_deinit(&module->skipped_returns);
    pointer_map_deinit(&module->locations[DETAIL_NAMES]);
    pointer_map_deinit(&module->locations[DETAIL_SOURCE]);
    arena_deinit(&module->arena);
}

/* The module's own file or its debug file, whichever has the section; else NULL. */
static struct image *image_with(struct module *module, const char *section)
{
    if (image_section_bytes(&module->image, section).size)
        return &module->image;
    struct budget *budget = &module->budgets.source;
    if (!module->searched_for.debug_file && budget_begin(budget)) {
        debug_file_find(&module->search, &module->image, budget, &module->debug_file);
        budget_end(budget);
        budget_allow_for_file(&module->budgets.names, module->debug_file.pages.stored_size);
        budget_allow_for_file(&module->budgets.unwinding, module->debug_file.pages.stored_size);
    }
    module->searched_for.debug_file = true;
    return image_section_bytes(&module->debug_file, section).size ? &module->debug_file : NULL;
}

static struct debug_info *debug_info_of(struct module *module)
{
    if (module->searched_for.debug_info)
        return module->debug_info;
    module->searched_for.debug_info = true;
    struct image *image = image_with(module, ".debug_info");
    if (!image)
        image = image_with(module, ".zdebug_info");
    if (!image)
        image = image_with(module, ".debug_frame");
    if (image && budget_begin(&module->budgets.source)) {
        module->debug_info = debug_info_new(image, &module->search, &module->budgets.source);
        budget_end(&module->budgets.source);
    }
    return module->debug_info;
}

static struct symbol_table *symbols_of(struct module *module)
{
    if (!module->searched_for.symbols) {
        struct budget *budget = &module->budgets.names;
        const struct image *image = image_with(module, ".symtab");
        if (!image && debug_file_unpack_mini(&module->image, budget, &module->mini_debug_file))
            image = &module->mini_debug_file;
        if (image)
            symbol_table_init_full(&module->symbols, image, budget);
    }
    module->searched_for.symbols = true;
    return &module->symbols;
}

static const struct frame_table *eh_frame_of(struct module *module)
{
    struct budget *budget = &module->budgets.unwinding;
    if (!module->searched_for.eh_frame && budget_begin(budget)) {
        frame_table_init_eh(&module->eh_frame, &module->image, budget);
        budget_end(budget);
    }
    module->searched_for.eh_frame = true;
    return &module->eh_frame;
}

/* Go, and C built without .eh_frame, have their unwind tables in .debug_frame. */
static const struct frame_table *debug_frame_of(struct module *module)
{
    if (!module->searched_for.debug_frame &&
        (image_with(module, ".debug_frame") || image_with(module, ".zdebug_frame")) &&
        debug_info_of(module))
        frame_table_init_debug(&module->debug_frame, debug_info_sections(module->debug_info),
                               &module->budgets.unwinding);
    module->searched_for.debug_frame = true;
    return &module->debug_frame;
}

bool module_frame_entry(struct module *module, uint64_t address, struct frame_entry *entry)
{
    return frame_table_find(eh_frame_of(module), address, entry) ||
           frame_table_find(debug_frame_of(module), address, entry);
}

const struct go_table *module_go_table(struct module *module)
{
    if (module->is_go && !module->searched_for.go_table)
        go_table_init(&module->go_table, &module->image);
    module->searched_for.go_table = true;
    return &module->go_table;
}

static const struct rule *prove(struct module *module, uint64_t pc, bool interrupted)
{
    static const struct rule none = {.kind = RULE_NONE};
    /* Go keeps to no ABI, and in clone the instructions don't say which thread this is. */
    struct code_window code = module_code(module, pc);
    struct proof proof;
    if (module->is_go || module->image.arch->landmark(&code) == LANDMARK_CLONE ||
        !prove_rule(&module->prover, &module->image, &module->budgets.unwinding, pc, interrupted,
                    &proof))
        return &none;
    struct rule rule = {RULE_CALLER, proof.cfa, .place_count = proof.place_count};
    rule.places = arena_copy(&module->arena, proof.places, rule.place_count * sizeof *proof.places);
    return arena_copy(&module->arena, &rule, sizeof rule);
}

const struct rule *module_proved_rule(struct module *module, uint64_t pc, bool interrupted)
{
    uint64_t key = pc << 1 | interrupted;
    const struct rule *rule = pointer_map_get(&module->proved_rules, key);
    if (!rule) {
        if (!budget_begin(&module->budgets.unwinding))
            return NULL;
        rule = prove(module, pc, interrupted);
        budget_end(&module->budgets.unwinding);
        pointer_map_set(&module->proved_rules, key, rule);
    }
    return rule->kind == RULE_NONE ? NULL : rule;
}

struct code_window module_code(const struct module *module, uint64_t address)
{
    struct code_window code = {0};
    for (size_t skipped = 0; skipped <= CODE_REACH; skipped++) {
        struct str bytes = str_take(image_at(&module->image, address - CODE_REACH + skipped),
                                    sizeof code.bytes - skipped);
        if (skipped + bytes.size >= CODE_REACH && bytes.size) {
            memcpy(code.bytes + skipped, bytes.data, bytes.size);
            break;
        }
    }
    return code;
}

bool module_is_entry_code(const struct module *module, uint64_t address)
{
    if (address - module->image.entry >= LONGEST_ENTRY_CODE)
        return false;
    struct code_window entry = module_code(module, module->image.entry);
    const struct arch *arch = module->image.arch;
    if (!arch->starts_process(&entry))
        return false;
    /* musl's calls a function that comes right after it. */
    struct instruction instruction;
    for (uint64_t at = module->image.entry;
         at < address && arch->decode(image_at(&module->image, at), at, &instruction);
         at += instruction.size)
        if (instruction.flow == FLOW_CALL && instruction.target > at &&
            instruction.target <= address)
            return false;
    return true;
}

/* Finds a function's start without using symbols; 0 if unknown. */
static uint64_t function_start(struct module *module, uint64_t address)
{
    struct frame_entry entry;
    if (frame_table_find(eh_frame_of(module), address, &entry))
        return entry.start;
    return module_is_entry_code(module, address) ? module->image.entry : 0;
}

static bool find_go_symbol(struct module *module, uint64_t address, struct symbol *symbol)
{
    struct go_function function;
    if (!go_function_at(module_go_table(module), address, &function))
        return false;
    *symbol = (struct symbol){function.name, function.start, function.size};
    return true;
}

static bool find_symbol(struct module *module, uint64_t address, struct symbol *symbol)
{
    return symbol_table_at(&module->exports, address, symbol) ||
           symbol_table_at(symbols_of(module), address, symbol) ||
           find_go_symbol(module, address, symbol);
}

bool module_symbol(struct module *module, uint64_t address, struct symbol *symbol)
{
    if (!budget_begin(&module->budgets.names))
        return false;
    bool found = find_symbol(module, address, symbol);
    /* Assembly often leaves out a symbol's size, which its unwind table then supplies. */
    uint64_t start = found ? 0 : function_start(module, address);
    found = found || (start && find_symbol(module, start, symbol) && symbol->size == 0);
    budget_end(&module->budgets.names);
    return found;
}

bool module_find_symbol(struct module *module, struct str name, struct symbol *symbol)
{
    if (!budget_begin(&module->budgets.names))
        return false;
    bool found = symbol_table_find(symbols_of(module), name, symbol);
    budget_end(&module->budgets.names);
    return found;
}

/* Returns where the function starts. */
static uint64_t name_function(struct module *module, uint64_t address, struct str *name)
{
    struct symbol symbol;
    if (module_symbol(module, address, &symbol)) {
        *name = demangle(&module->arena, symbol.name);
        return symbol.address;
    }
    if (plt_stub_at(module, address, &symbol)) {
        *name = arena_printf(&module->arena, "%.*s@plt",
                             STR_ARG(demangle(&module->arena, symbol.name)));
        return symbol.address;
    }
    uint64_t start = function_start(module, address);
    if (!start && !module->is_go)
        start =
            prove_function_start(&module->prover, &module->image, &module->budgets.names, address);
    return start ? start : address;
}

static const struct location *locate(struct module *module, uint64_t address, enum detail detail)
{
    struct str name = {0};
    struct location location = {.module = module->search.path, .owner = module, .offset = address};
    location.function_offset = address;
    if (budget_begin(&module->budgets.names)) {
        location.function_offset = name_function(module, address, &name);
        budget_take(&module->budgets.names, name.size);
        budget_end(&module->budgets.names);
    }

    source_frames frames = {0};
    if (detail == DETAIL_SOURCE && debug_info_of(module) && budget_begin(&module->budgets.source)) {
        debug_info_locate(module->debug_info, address, location.function_offset, &module->arena,
                          &frames);
        budget_end(&module->budgets.source);
    }
    if (detail == DETAIL_SOURCE && !frames.count && module->is_go &&
        budget_begin(&module->budgets.source)) {
        go_table_locate(module_go_table(module), address, &module->budgets.source, &frames);
        budget_end(&module->budgets.source);
    }
    if (frames.count == 0)
        vector_push(&frames, (struct source_frame){0});
    /* Prefer the symbol's name, which is the same with and without debug information. */
    if (name.size)
        vector_last(&frames)->function = name;

    location.frames = arena_copy(&module->arena, frames.items, frames.count * sizeof *frames.items);
    location.frame_count = frames.count;
    vector_deinit(&frames);
    return arena_copy(&module->arena, &location, sizeof location);
}

const struct location *module_locate(struct module *module, uint64_t address, enum detail detail)
{
    const struct location *location = pointer_map_get(&module->locations[detail], address);
    if (!location) {
        location = locate(module, address, detail);
        pointer_map_set(&module->locations[detail], address, location);
    }
    return location;
}

uint64_t module_function_origin(struct module *module, uint64_t address)
{
    struct symbol symbol;
    if (!module_symbol(module, address, &symbol))
        return module_locate(module, address, DETAIL_NAMES)->function_offset;
    if (without_clone_marks(symbol.name).size == symbol.name.size)
        return symbol.address;
    const uint64_t *origin = pointer_map_get(&module->origins, symbol.address);
    if (!origin) {
        if (!budget_begin(&module->budgets.names))
            return symbol.address;
        uint64_t found = symbol_table_origin(symbols_of(module), symbol);
        budget_end(&module->budgets.names);
        origin = arena_copy(&module->arena, &found, sizeof found);
        pointer_map_set(&module->origins, symbol.address, origin);
    }
    return *origin;
}
