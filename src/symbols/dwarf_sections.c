#include "symbols/dwarf_sections.h"

#include "base/alloc.h"

static bool is_needed(struct str name)
{
    static const char *const needed[] = {"abbrev",   "addr", "aranges",    "frame",
                                         "info",     "line", "line_str",   "ranges",
                                         "rnglists", "str",  "str_offsets"};
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
        if (str_equal(name, str_of(needed[i])))
            return true;
    return false;
}

/* libdw inflates every section that it knows at once, variables' locations and macros included. It
 * would also follow .gnu_debugaltlink by itself, to any file and unchecked. */
static bool should_hide(struct str name)
{
    if (str_consume(&name, STR(".debug_")) || str_consume(&name, STR(".zdebug_")))
        return !is_needed(name);
    return str_equal(name, STR(".gnu_debugaltlink"));
}

Dwarf *dwarf_sections_open(struct image *image)
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf64_Shdr *header = elf64_getshdr(section);
        if (header && should_hide(str_of(elf_strptr(image->elf, names, header->sh_name))))
            header->sh_name = 0;
    }
    return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}
