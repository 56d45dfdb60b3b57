/* A libFuzzer target for one kind of table in a program or library, chosen by -DFUZZED_TABLES=dwarf
 * or the like. The input is a whole ELF file. */
#include <fnmatch.h>

#include "fuzzer.h"
#include "symbols/go_rules.h"
#include "symbols/module.h"
#include "symbols/unwind_rules.h"
#include "unwind/walker.h"

#ifndef FUZZED_TABLES
#define FUZZED_TABLES symbols
#endif

enum { ADDRESSES = 48, STRIDE = 7, STACK = 0x7000, MOST_STEPS = 4 };

struct tables {
    const char *sections; /* a pattern for those that most mutations go to */
    void (*ask)(struct module *module, uint64_t address);
};

static void touch_location(const struct location *location)
{
    assert(location->frame_count > 0);
    for (size_t i = 0; i < location->frame_count; i++) {
        touch(location->frames[i].function);
        touch(location->frames[i].file);
        touch(location->frames[i].declared_file);
        touch(location->frames[i].build_folder);
    }
}

static void ask_name(struct module *module, uint64_t address)
{
    struct symbol symbol;
    touch_location(module_locate(module, address, DETAIL_NAMES));
    module_function_origin(module, address);
    if (module_symbol(module, address, &symbol))
        symbol_table_find(&module->exports, symbol.name, &symbol);
}

static void ask_source(struct module *module, uint64_t address)
{
    touch_location(module_locate(module, address, DETAIL_SOURCE));
}

/* Memory in which every word points a little further up. */
static size_t read_stack(struct memory *memory, const struct memory_span *spans, size_t count)
{
    (void)memory;
    uint64_t word = spans->address + 16;
    assert(count == 1 && spans->size == sizeof word);
    memcpy(spans->bytes, &word, sizeof word);
    return sizeof word;
}

static void follow(struct module *module, const struct rule *rule)
{
    if (!rule || (rule->kind != RULE_CALLER && rule->kind != RULE_SIGNAL))
        return;
    struct registers registers = {.known = REGISTER_BIT(module->image.arch->register_count) - 1};
    for (size_t i = 0; i < ARRAY_SIZE(registers.values); i++)
        registers.values[i] = STACK;
    struct memory memory = {read_stack};
    struct walker walker;
    walker_init(&walker, module->image.arch, &registers, &memory);
    for (int steps = 0; steps < MOST_STEPS && walker_step(&walker, rule);)
        steps++;
}

static void ask_caller(struct module *module, uint64_t address)
{
    follow(module, module_unwind_rule(module, address, address % 2));
}

static void ask_proof(struct module *module, uint64_t address)
{
    follow(module, module_proved_rule(module, address, true));
    follow(module, module_proved_rule(module, address, false));
    prove_function_start(&module->prover, &module->image, &module->budgets.names, address);
}

static void ask_go(struct module *module, uint64_t address)
{
    enum { CLOSURE = 128, CALL_SIZE = 5 }; /* as in seed_go.S */
    ask_name(module, address);
    ask_source(module, address);
    const struct rule *rule = module_unwind_rule(module, address, address % 2);
    if (rule->kind == RULE_GO)
        go_find_skipped_return(module, container_of(rule, struct go_rule, rule),
                               module->image.entry + CLOSURE,
                               module->image.entry + address % 2 * CALL_SIZE);
}

const struct tables symbols_tables = {".@(*sym*|*str*|*hash|dynamic|rela*|plt*|gnu*)", ask_name};
const struct tables dwarf_tables = {".debug_*", ask_source};
const struct tables unwind_tables = {".*_frame*", ask_caller};
const struct tables proof_tables = {".text", ask_proof};
const struct tables go_tables = {".@(gopclntab|noptrdata|rela.dyn)", ask_go};

#define TABLES_NAMED(name) name##_tables
#define TABLES(name) TABLES_NAMED(name)

/* Bytes on the heap, unlike mapped ones, are guarded by ASan. */
static struct image image_of(uint8_t *bytes, size_t size)
{
    return image_borrow(&(struct image){.pages = {(char *)bytes, size, size}});
}

/* One of the fuzzed sections, each as likely as the others; or else the whole file. */
static struct str pick_section(const struct image *image, unsigned *seed)
{
    struct str picked = image_from_offset(image, 0);
    size_t names;
    int seen = 1;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return picked;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (!name || fnmatch(TABLES(FUZZED_TABLES).sections, name, FNM_EXTMATCH) != 0)
            continue;
        struct str bytes = str_take(image_from_offset(image, header.sh_offset), header.sh_size);
        if (bytes.size && rand_r(seed) % ++seen == 0)
            picked = bytes;
    }
    return picked;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    struct image image = image_of(data, size);
    if (!image.elf)
        return LLVMFuzzerMutate(data, size, room);
    struct str section = pick_section(&image, &seed);
    image_deinit(&image);
    mutate_in_place((uint8_t *)section.data, section.size, &seed);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = memcpy(xmalloc(size), data, size);
    struct image image = image_of(bytes, size);
    if (image.elf) {
        struct debuginfod off = {.started = true};
        struct module module;
        module_init(&module, image,
                    &(struct debug_search){.path = STR("/nowhere/input"), .debuginfod = &off});
        /* The seeds' code starts at their entry point, and their PLT is just before it. */
        for (uint64_t i = 0; i < ADDRESSES; i++)
            TABLES(FUZZED_TABLES).ask(&module, image.entry - 32 + i * STRIDE);
        module_deinit(&module);
    }
    free(bytes);
    return 0;
}
