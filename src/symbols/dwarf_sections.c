#include "symbols/dwarf_sections.h"

#include <libdeflate.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/vector.h"

enum { BEST_DEFLATE_RATIO = 1032, ALIGNMENT = 16 };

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
    return str_equal(name, STR(".gnu_debugaltlink"));
}

/* Adds the section to `packed` if it is compressed with zlib. Returns `room`, the bytes needed for
 * inflating, plus what this section needs. */
static size_t note_if_packed(const struct image *image, Elf_Scn *section, size_t room,
                             packed_sections *packed)
{
    const Elf64_Shdr *header = elf64_getshdr(section);
    struct cursor cursor = {
        .rest = str_take(image_from_offset(image, header->sh_offset), header->sh_size)};
    Elf64_Chdr packing = cursor_read(&cursor, Elf64_Chdr);
    if (!(header->sh_flags & SHF_COMPRESSED) || packing.ch_type != ELFCOMPRESS_ZLIB ||
        packing.ch_size / BEST_DEFLATE_RATIO > cursor.rest.size)
        return room;
    vector_push(packed, (struct packed_section){section, cursor.rest, packing.ch_size, room});
    return room + (packing.ch_size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
}

/* Inflating is most of a first dump's time, and libdw would do it with zlib, which is far slower.
 * What fails here is left to libdw. */
static void inflate_sections(const packed_sections *packed, const struct pages *room)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return;
    madvise(room->bytes, room->size, MADV_HUGEPAGE);
    vector_each (each, packed) {
        char *bytes = room->bytes + each->offset;
        if (libdeflate_zlib_decompress(inflater, each->bytes.data, each->bytes.size, bytes,
                                       each->size, NULL) != LIBDEFLATE_SUCCESS)
            continue;
        elf64_getshdr(each->section)->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        Elf_Data *data = elf_getdata(each->section, NULL);
        if (data) {
            data->d_buf = bytes;
            data->d_size = each->size;
        }
    }
    libdeflate_free_decompressor(inflater);
}

bool dwarf_sections_init(struct dwarf_sections *sections, struct image *image)
{
    *sections = (struct dwarf_sections){0};
    size_t names, room = 0;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return false;

    packed_sections packed = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf64_Shdr *header = elf64_getshdr(section);
        struct str name = str_of(header ? elf_strptr(image->elf, names, header->sh_name) : NULL);
        if (header && should_hide(name))
            header->sh_name = 0;
        else if (str_starts_with(name, STR(".debug_")))
            room = note_if_packed(image, section, room, &packed);
    }
    if (room && pages_map_zeroes(room, &sections->inflated))
        inflate_sections(&packed, &sections->inflated);
    vector_deinit(&packed);

    sections->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!sections->dwarf)
        pages_unmap(&sections->inflated);
    return sections->dwarf != NULL;
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
    dwarf_end(sections->dwarf);
    pages_unmap(&sections->inflated);
    *sections = (struct dwarf_sections){0};
}
