#include "symbols/image.h"

#include <unistd.h>

#include "base/cursor.h"
#include "symbols/target_file.h"

enum { PAGE = 4096, MOST_SEGMENTS = 64, LONGEST_BUILD_ID = 64, LARGEST_COPY = 1 << 30 };
enum { MOST_SECTION_NAME_BYTES = 1 << 20, MOST_NOTE_BYTES = 4096 };

// NOLINTBEGIN(bugprone-macro-parentheses): `segment` is a declarator
#define each_segment(segment, image)                    \
    for (const Elf64_Phdr *segment = (image)->segments; \
         (segment) < (image)->segments + (image)->segment_count; (segment)++)
// NOLINTEND(bugprone-macro-parentheses)

/* NULL unless these bytes begin an ELF file for a supported CPU. */
static const struct arch *supported_arch(const void *header, size_t size)
{
    const struct arch *arch = NULL;
    error_free(arch_of_elf(header, size, &arch));
    return size >= sizeof(Elf64_Ehdr) ? arch : NULL;
}

static Elf64_Shdr section_header_at(const struct image *image, const Elf64_Ehdr *start,
                                    size_t index)
{
    struct str table = image_from_offset(image, start->e_shoff);
    return cursor_read(&(struct cursor){.rest = str_drop(table, index * sizeof(Elf64_Shdr))},
                       Elf64_Shdr);
}

/* libelf would allocate for billions of sections, and inflate their names. No linker writes such a
 * table, and a program runs without one, so it is then read without. */
static void drop_absurd_sections(struct image *image)
{
    Elf64_Ehdr start;
    memcpy(&start, image->pages.bytes, sizeof start);
    Elf64_Shdr names = section_header_at(image, &start, start.e_shstrndx);
    if (!start.e_shoff && !start.e_shnum)
        return;
    if (start.e_shnum && start.e_shstrndx != SHN_XINDEX && !(names.sh_flags & SHF_COMPRESSED) &&
        names.sh_size <= MOST_SECTION_NAME_BYTES && start.e_shoff % _Alignof(Elf64_Shdr) == 0)
        return;
    start.e_shoff = start.e_shnum = start.e_shstrndx = 0;
    memcpy(image->pages.bytes, &start, sizeof start);
}

static struct str build_id_in(const struct image *image, uint64_t offset, uint64_t size)
{
    struct cursor notes = {
        .rest = str_take(str_take(image_from_offset(image, offset), size), MOST_NOTE_BYTES)};
    while (notes.rest.size) {
        Elf64_Nhdr note = cursor_read(&notes, Elf64_Nhdr);
        struct str owner = cursor_bytes(&notes, (note.n_namesz + UINT64_C(3)) / 4 * 4);
        struct str id = cursor_bytes(&notes, note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && str_equal(owner, STR("GNU\0")) &&
            id.size <= LONGEST_BUILD_ID)
            return id;
        cursor_bytes(&notes, -note.n_descsz % 4);
    }
    return STR("");
}

/* Sections come first, since a debug file's segments may not say where its notes are. */
static struct str find_build_id(const struct image *image)
{
    struct str id = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            id = build_id_in(image, header.sh_offset, header.sh_size);
    each_segment(segment, image)
    {
        if (!id.size && segment->p_type == PT_NOTE)
            id = build_id_in(image, segment->p_offset, segment->p_filesz);
    }
    return id;
}

static bool read_headers(struct pages pages, bool borrows_pages, struct image *image)
{
    *image = (struct image){.pages = pages,
                            .borrows_pages = borrows_pages,
                            .arch = supported_arch(pages.bytes, pages.size)};
    elf_version(EV_CURRENT);
    if (image->arch) {
        drop_absurd_sections(image);
        image->elf = elf_memory(pages.bytes, pages.size);
    }
    GElf_Ehdr header;
    if (!image->elf || !gelf_getehdr(image->elf, &header)) {
        image_deinit(image);
        return false;
    }

    image->entry = header.e_entry;
    image->segments = xcalloc(header.e_phnum + 1U, sizeof *image->segments);
    for (int i = 0; i < header.e_phnum && gelf_getphdr(image->elf, i, &image->segments[i]); i++)
        image->segment_count++;
    image->build_id = find_build_id(image);
    return true;
}

bool image_from_pages(struct pages pages, struct image *image)
{
    return read_headers(pages, false, image);
}

struct image image_borrow(const struct image *image)
{
    struct image borrowed;
    read_headers(image->second_view.bytes ? image->second_view : image->pages, true, &borrowed);
    return borrowed;
}

static bool has_dwarf(const struct image *image)
{
    static const char *const sections[] = {".debug_info", ".zdebug_info", ".debug_frame",
                                           ".zdebug_frame"};
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        if (image_section_bytes(image, sections[i]).size)
            return true;
    return false;
}

bool image_from_file(int fd, size_t size, struct image *image)
{
    struct pages pages;
    *image = (struct image){0};
    if (!pages_map_file(fd, size, &pages) || !image_from_pages(pages, image))
        return false;
    if (has_dwarf(image) && !pages_map_file(fd, size, &image->second_view))
        image_deinit(image);
    return image->elf;
}

bool image_from_path(pid_t tid, const char *path, struct image *image)
{
    struct stat status;
    *image = (struct image){0};
    int fd = target_file_open(tid, path, &status);
    if (fd < 0)
        return false;
    bool done = image_from_file(fd, (size_t)status.st_size, image);
    close(fd);
    return done;
}

void image_deinit(struct image *image)
{
    elf_end(image->elf);
    free(image->segments);
    pages_unmap(&image->second_view);
    if (!image->borrows_pages)
        pages_unmap(&image->pages);
    *image = (struct image){0};
}

/* Reading it. */

static struct str loaded_at(const struct image *image, uint64_t address, uint32_t refused_flags)
{
    each_segment(segment, image)
    {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz &&
            !(segment->p_flags & refused_flags))
            return str_take(image_from_offset(image, segment->p_offset + into),
                            segment->p_filesz - into);
    }
    return STR("");
}

struct str image_at(const struct image *image, uint64_t address)
{
    return loaded_at(image, address, 0);
}

struct str image_constant_at(const struct image *image, uint64_t address)
{
    return loaded_at(image, address, PF_W);
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
    each_segment(segment, image) if (segment->p_type == type) return segment;
    return NULL;
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!image->elf || elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(image->elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct str image_section_bytes(const struct image *image, const char *name)
{
    GElf_Shdr header;
    if (!image_section(image, name, &header))
        return STR("");
    return str_take(image_from_offset(image, header.sh_offset), header.sh_size);
}

static struct str dynamic_entries(const struct image *image)
{
    const Elf64_Phdr *dynamic = image_segment(image, PT_DYNAMIC);
    return dynamic ? str_take(image_from_offset(image, dynamic->p_offset), dynamic->p_filesz)
                   : STR("");
}

uint64_t image_dynamic(const struct image *image, int64_t tag)
{
    struct cursor entries = {.rest = dynamic_entries(image)};
    for (Elf64_Dyn entry; (entry = cursor_read(&entries, Elf64_Dyn)).d_tag != DT_NULL;)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

/* Relating it to a process. */

bool image_bias(const struct image *image, const struct mapping *code, uint64_t *bias)
{
    each_segment(segment, image)
    {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            code->offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < code->offset + (code->end - code->start)) {
            *bias = code->start - code->offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

static enum likeness compare_bytes(struct str expected, struct memory *memory, uint64_t address)
{
    char actual[PAGE];
    expected = str_take(expected, sizeof actual);
    if (!memory_read(memory, address, expected.size, actual))
        return LIKENESS_UNKNOWN;
    return str_equal(expected, (struct str){actual, expected.size}) ? LIKENESS_SAME
                                                                    : LIKENESS_DIFFERENT;
}

enum likeness image_compare(const struct image *image, struct memory *memory, uint64_t header)
{
    const Elf64_Phdr *first = image_segment(image, PT_LOAD);
    if (!first || first->p_filesz <= sizeof(Elf64_Ehdr))
        return LIKENESS_DIFFERENT;
    uint64_t id_offset = (uintptr_t)image->build_id.data - (uintptr_t)image->pages.bytes;
    if (image->build_id.size && id_offset < first->p_filesz) {
        enum likeness likeness = compare_bytes(image->build_id, memory, header + id_offset);
        if (likeness != LIKENESS_UNKNOWN)
            return likeness;
    }
    /* Stripping a file changes its ELF header, but not what it is. */
    struct str page = str_take(str_take(image_from_offset(image, 0), first->p_filesz), PAGE);
    return compare_bytes(str_drop(page, sizeof(Elf64_Ehdr)), memory, header + sizeof(Elf64_Ehdr));
}

/* Rebuilding it from a process. */

/* glibc relocates the dynamic section in place. */
static void undo_relocation(const struct image *image, uint64_t bias)
{
    struct str entries = dynamic_entries(image);
    for (; entries.size >= sizeof(Elf64_Dyn); entries = str_drop(entries, sizeof(Elf64_Dyn))) {
        Elf64_Dyn entry;
        memcpy(&entry, entries.data, sizeof entry);
        if (entry.d_un.d_ptr >= bias && image_at(image, entry.d_un.d_ptr - bias).size)
            entry.d_un.d_ptr -= bias;
        memcpy((char *)entries.data, &entry, sizeof entry);
    }
}

/* The only writable data that is needed is the dynamic section. The rest has changed since it was
 * loaded anyway. */
static bool is_worth_copying(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_DYNAMIC ||
           (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
}

static bool copy_segments(struct memory *memory, uint64_t bias, struct image *outline)
{
    size_t size = PAGE;
    each_segment(segment, outline)
    {
        if (!is_worth_copying(segment))
            continue;
        if (segment->p_offset > LARGEST_COPY || segment->p_filesz > LARGEST_COPY)
            return false;
        if (segment->p_offset + segment->p_filesz > size)
            size = segment->p_offset + segment->p_filesz;
    }
    if (!pages_map_zeroes(size, &outline->pages))
        return false;
    each_segment(segment, outline)
    {
        if (is_worth_copying(segment) &&
            !memory_read(memory, bias + segment->p_vaddr, segment->p_filesz,
                         outline->pages.bytes + segment->p_offset)) {
            pages_unmap(&outline->pages);
            return false;
        }
    }
    return true;
}

bool image_from_memory(struct memory *memory, const struct mapping *code, uint64_t header,
                       struct image *image)
{
    Elf64_Ehdr start;
    Elf64_Phdr segments[MOST_SEGMENTS];
    *image = (struct image){0};
    if (!memory_read(memory, header, sizeof start, &start) ||
        !supported_arch(&start, sizeof start) || start.e_phnum > MOST_SEGMENTS ||
        !memory_read(memory, header + start.e_phoff, start.e_phnum * sizeof *segments, segments))
        return false;

    struct image outline = {.segments = segments, .segment_count = start.e_phnum};
    uint64_t bias;
    if (!image_bias(&outline, code, &bias) || !copy_segments(memory, bias, &outline))
        return false;
    undo_relocation(&outline, bias);
    /* Section headers aren't loaded. */
    start.e_shoff = start.e_shnum = start.e_shstrndx = 0;
    memcpy(outline.pages.bytes, &start, sizeof start);
    return image_from_pages(outline.pages, image);
}
