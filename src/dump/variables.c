#include "dump/variables.h"

#include <elf.h>

#include "symbols/demangle.h"
#include "symbols/module.h"

/* Far more than any real program has. It bounds the work on a hostile one. */
enum { MOST_SYMBOLS = 4 << 20 };

struct variable {
    uint64_t address, size;
    const struct symbol_table *table;
    size_t index;
};

struct module_variables {
    const struct module *module;
    VECTOR(struct variable) symbols; /* by address */
};

void variables_deinit(struct variables *variables)
{
    vector_each (known, &variables->modules)
        vector_deinit(&known->symbols);
    vector_deinit(&variables->modules);
    arena_deinit(&variables->names);
}

static void add_table(struct module_variables *known, const struct symbol_table *table)
{
    Elf64_Sym entry;
    for (size_t i = 0; i < table->entries.size / sizeof entry && i < MOST_SYMBOLS; i++) {
        memcpy(&entry, table->entries.data + i * sizeof entry, sizeof entry);
        if (ELF64_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_shndx != SHN_UNDEF &&
            entry.st_size)
            vector_push(&known->symbols,
                        (struct variable){entry.st_value, entry.st_size, table, i});
    }
}

static int compare_addresses(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->index, b->index);
}

static const struct module_variables *variables_of(struct variables *variables,
                                                   struct module *module)
{
    vector_each (known, &variables->modules)
        if (known->module == module)
            return known;
    struct module_variables known = {.module = module};
    /* The full table is read when a search of the exported functions first fails. */
    module_symbol(module, 0, &(struct symbol){0});
    add_table(&known, &module->exports);
    add_table(&known, &module->symbols);
    vector_sort(&known.symbols, compare_addresses);
    vector_push(&variables->modules, known);
    return vector_last(&variables->modules);
}

static const struct variable *find_variable(const struct module_variables *known, uint64_t address)
{
    size_t count = vector_count_up_to(&known->symbols, address, address);
    const struct variable *before = count ? &known->symbols.items[count - 1] : NULL;
    return before && address - before->address < before->size ? before : NULL;
}

struct str variables_name(void *context, uint64_t address)
{
    struct variables *variables = context;
    struct module *searched = NULL;
    vector_each (frame, &variables->stack->frames) {
        struct mapping mapping;
        uint64_t bias;
        if (frame->kind != FRAME_NATIVE || !frame->location || !frame->location->owner ||
            frame->location->owner == searched ||
            !address_space_mapping(variables->stack->space, frame->address, &mapping, &bias))
            continue;
        searched = frame->location->owner;
        const struct variable *found =
            find_variable(variables_of(variables, searched), address - bias);
        if (!found)
            continue;
        struct str name =
            demangle(&variables->names, symbol_table_name(found->table, found->index));
        uintmax_t offset = address - bias - found->address;
        return offset ? arena_printf(&variables->names, "%.*s+0x%jx", STR_ARG(name), offset) : name;
    }
    return STR("");
}
