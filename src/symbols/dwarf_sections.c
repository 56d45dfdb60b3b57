#include "symbols/dwarf_sections.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/cursor.h"

enum { ALIGNMENT = 16 };

struct code_range {
    uint64_t start, end;
};

struct packed_section {
    Elf_Scn *section;
    struct str bytes;
    size_t size, offset; /* once inflated */
};

typedef VECTOR(struct packed_section) packed_sections;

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

/* Whether to hide a section from libdw. It would inflate every section that it knows, even
 * variables' locations and macros. It would also follow .gnu_debugaltlink to any file, without
 * checking that file. */
static bool should_hide(struct str name)
{
    if (str_consume(&name, STR(".debug_")) || str_consume(&name, STR(".zdebug_")))
        return !is_needed(name);
    return str_equal(name, STR(".gnu_debugaltlink")) || str_equal(name, STR(".gdb_index")) ||
           str_starts_with(name, STR(".gnu.debuglto_"));
}

/* Charges for the section if it is compressed, and adds it to `packed` if that is in the usual way.
 * Returns `room`, the bytes needed for inflating, plus what this section needs. */
static size_t note_if_packed(const struct image *image, Elf_Scn *section, size_t room,
                             packed_sections *packed, struct budget *budget)
{
    const Elf64_Shdr *header = elf64_getshdr(section);
    struct cursor cursor = {
        .rest = str_take(image_from_offset(image, header->sh_offset), header->sh_size)};
    if (!(header->sh_flags & SHF_COMPRESSED)) {
        if (str_consume(&cursor.rest, STR("ZLIB")))
            budget_take(budget, be64toh(cursor_read(&cursor, uint64_t)));
        return room;
    }
    Elf64_Chdr packing = cursor_read(&cursor, Elf64_Chdr);
    if (!budget_take(budget, packing.ch_size) || packing.ch_type != ELFCOMPRESS_ZLIB)
        return room;
    vector_push(packed, (struct packed_section){section, cursor.rest, packing.ch_size, room});
    return room + (packing.ch_size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
}

/* Inflating is most of a first dump's time, and libdw would do it with zlib, which is far slower.
 * What fails here is left to libdw. */
static void inflate_sections(const packed_sections *packed, const struct pages *room,
                             struct budget *budget)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return;
    madvise(room->bytes, room->size, MADV_HUGEPAGE);
    vector_each (each, packed) {
        char *bytes = room->bytes + each->offset;
        if (!budget_lasts(budget) ||
            libdeflate_zlib_decompress(inflater, each->bytes.data, each->bytes.size, bytes,
                                       each->size, NULL) != LIBDEFLATE_SUCCESS)
            continue;
        elf64_getshdr(each->section)->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        /* Older versions of libdw read the first view, and later ones the second. */
        Elf_Data *data = elf_getdata(each->section, NULL), *raw = elf_rawdata(each->section, NULL);
        if (data && raw) {
            data->d_buf = raw->d_buf = bytes;
            data->d_size = raw->d_size = each->size;
        }
    }
    libdeflate_free_decompressor(inflater);
}

/* Once libdw has opened the file, libelf has each section's bytes as inflated. */
static struct str inflated_bytes(const struct image *image, const char *name)
{
    char plain[32], packed[32];
    snprintf(plain, sizeof plain, ".debug_%s", name);
    snprintf(packed, sizeof packed, ".zdebug_%s", name);
    GElf_Shdr header;
    Elf_Scn *section = image_section(image, plain, &header);
    if (!section)
        section = image_section(image, packed, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct str){data->d_buf, data->d_size} : STR("");
}

/* libdw takes it on trust that a section's last string ends. */
static void end_last_string(struct str strings)
{
    if (strings.size && strings.data[strings.size - 1])
        ((char *)strings.data)[strings.size - 1] = '\0';
}

bool dwarf_sections_init(struct dwarf_sections *sections, struct image *image,
                         struct budget *budget)
{
    *sections = (struct dwarf_sections){0};
    size_t names, room = 0;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return false;
    budget_allow_for_file(budget, image->pages.stored_size);

    packed_sections packed = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf64_Shdr *header = elf64_getshdr(section);
        if (!header)
            continue;
        struct str name = str_of(elf_strptr(image->elf, names, header->sh_name));
        if (header->sh_flags & SHF_EXECINSTR)
            vector_push(&sections->code,
                        (struct code_range){header->sh_addr, header->sh_addr + header->sh_size});
        if (should_hide(name))
            header->sh_name = 0;
        else if (str_starts_with(name, STR(".debug_")) || str_starts_with(name, STR(".zdebug_")))
            room = note_if_packed(image, section, room, &packed, budget);
    }
    if (image_is_mostly_holes(image))
        budget_refuse(budget, "has its debug information in a file that is mostly holes");
    if (room && budget_lasts(budget) && pages_map_zeroes(room, &sections->inflated))
        inflate_sections(&packed, &sections->inflated, budget);
    vector_deinit(&packed);

    if (budget_lasts(budget))
        sections->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!sections->dwarf) {
        dwarf_sections_deinit(sections);
        return false;
    }
    sections->lines = inflated_bytes(image, "line");
    sections->strings = inflated_bytes(image, "str");
    sections->line_strings = inflated_bytes(image, "line_str");
    sections->index = inflated_bytes(image, "aranges");
    sections->frames = inflated_bytes(image, "frame");
    end_last_string(sections->strings);
    end_last_string(sections->line_strings);
    end_last_string(inflated_bytes(image, "info"));
    return true;
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
    dwarf_end(sections->dwarf);
    pages_unmap(&sections->inflated);
    vector_deinit(&sections->code);
    *sections = (struct dwarf_sections){0};
}

bool dwarf_sections_has_code(const struct dwarf_sections *sections, uint64_t start, uint64_t end)
{
    vector_each (code, &sections->code)
        if (start > 1 && start >= code->start && start < end && start < code->end)
            return true;
    return false;
}
