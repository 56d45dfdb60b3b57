#include "symbols/plt.h"

#include "base/cursor.h"

enum { USUAL_STUB_SIZE = 16 };

static bool find_stub(const struct image *image, uint64_t address, struct symbol *stub)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        GElf_Shdr section;
        if (!image_section(image, sections[i], &section) ||
            address - section.sh_addr >= section.sh_size)
            continue;
        stub->size = section.sh_entsize ? section.sh_entsize : section.sh_addralign;
        if (stub->size == 0)
            stub->size = USUAL_STUB_SIZE;
        stub->address = address - (address - section.sh_addr) % stub->size;
        return true;
    }
    return false;
}

static struct str name_of_slot(struct module *module, const char *section, uint64_t slot)
{
    struct cursor relocations = {.rest = image_section_bytes(&module->image, section)};
    while (relocations.rest.size) {
        Elf64_Rela relocation = cursor_read(&relocations, Elf64_Rela);
        if (relocation.r_offset != slot)
            continue;
        if (ELF64_R_SYM(relocation.r_info))
            return symbol_table_name(&module->exports, ELF64_R_SYM(relocation.r_info));
        /* The slot is for one of the module's own ifuncs, whose symbol is at its resolver. */
        struct symbol resolver;
        if (module_symbol(module, (uint64_t)relocation.r_addend, &resolver))
            return resolver.name;
    }
    return STR("");
}

bool plt_stub_at(struct module *module, uint64_t address, struct symbol *stub)
{
    if (!find_stub(&module->image, address, stub))
        return false;
    struct code_window code = module_code(module, stub->address);
    uint64_t slot = module->image.arch->stub_slot(&code, stub->address);
    if (!slot)
        return false;
    stub->name = name_of_slot(module, ".rela.plt", slot);
    if (!stub->name.size)
        stub->name = name_of_slot(module, ".rela.dyn", slot);
    return stub->name.size > 0;
}
