#include "capture/core_file.h"

#include <errno.h>
#include <unistd.h>

#include "base/cursor.h"
#include "symbols/target_file.h"

static struct str bytes_from(const struct core_file *file, uint64_t offset)
{
    return str_drop((struct str){file->pages.bytes, file->pages.size}, offset);
}

static struct error *map_file(const char *path, struct pages *pages)
{
    struct stat status;
    int fd = target_file_open(0, path, &status);
    if (fd < 0)
        return errno == EINVAL ? error_new("not a regular file; save the core to one first")
                               : error_errno(errno, "cannot open it");
    struct error *error = NULL;
    if (status.st_size == 0)
        error = error_new("it is empty; was the disk full, or the limit of `ulimit -c` too low?");
    else if (!pages_map_file(fd, (size_t)status.st_size, pages))
        error = error_errno(errno, "cannot read it");
    close(fd);
    return error;
}

static bool is_compressed(struct str bytes)
{
    return str_starts_with(bytes, STR("\x28\xb5\x2f\xfd")) || /* zstd */
           str_starts_with(bytes, STR("\x04\x22\x4d\x18")) || /* lz4 */
           str_starts_with(bytes, STR("\xfd\x37zXZ")) || str_starts_with(bytes, STR("\x1f\x8b"));
}

static struct error *read_header(struct str bytes, Elf64_Ehdr *header, const struct arch **arch)
{
    if (is_compressed(bytes))
        return error_new("it is compressed; unpack it first, or export it with `coredumpctl dump`");
    if (!str_starts_with(bytes, STR(ELFMAG)))
        return error_new("not a core file; the kernel and gcore write those");
    struct cursor cursor = {.rest = bytes};
    *header = cursor_read(&cursor, Elf64_Ehdr);
    if (cursor.overrun)
        return error_new("cut off at byte %zu, within its header", bytes.size);
    struct error *error = arch_of_elf(header, sizeof *header, arch);
    if (!error && header->e_type != ET_CORE)
        return error_new("not a core file but a program or library; name that with --exe");
    return error;
}

static uint64_t count_segments(const struct core_file *file, const Elf64_Ehdr *header)
{
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    /* There are too many segments for the header's field. The true count is in a section header,
     * which is at the file's end and so is the first thing to be cut off. Without it, work the
     * count out from where the notes start: the kernel writes them right after the table. */
    struct cursor cursor = {.rest = bytes_from(file, header->e_shoff)};
    Elf64_Shdr section = cursor_read(&cursor, Elf64_Shdr);
    if (!cursor.overrun)
        return section.sh_info;
    cursor = (struct cursor){.rest = bytes_from(file, header->e_phoff)};
    uint32_t notes_offset = (uint32_t)cursor_read(&cursor, Elf64_Phdr).p_offset;
    return notes_offset / sizeof(Elf64_Phdr) - header->e_phoff / sizeof(Elf64_Phdr);
}

static struct str take_padded(struct cursor *cursor, uint32_t size)
{
    return str_take(cursor_bytes(cursor, ((uint64_t)size + 3) / 4 * 4), size);
}

static void add_notes(struct core_file *file, struct str bytes)
{
    for (struct cursor cursor = {.rest = bytes}; cursor.rest.size;) {
        Elf64_Nhdr header = cursor_read(&cursor, Elf64_Nhdr);
        struct str owner = take_padded(&cursor, header.n_namesz);
        struct str contents = take_padded(&cursor, header.n_descsz);
        if (!cursor.overrun &&
            (str_starts_with(owner, STR("CORE")) || str_starts_with(owner, STR("LINUX"))))
            vector_push(&file->notes, (struct core_note){header.n_type, contents});
    }
}

static void extend_to(struct core_file *file, uint64_t offset, uint64_t size)
{
    if (size && offset + size > file->whole_size)
        file->whole_size = offset + size;
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const Elf64_Phdr *)a)->p_vaddr, ((const Elf64_Phdr *)b)->p_vaddr);
}

static void read_segments(struct core_file *file, const Elf64_Ehdr *header)
{
    uint64_t count = count_segments(file, header);
    extend_to(file, header->e_phoff, count * sizeof(Elf64_Phdr));
    for (struct cursor table = {.rest = bytes_from(file, header->e_phoff)};
         count > 0 && !table.overrun; count--) {
        Elf64_Phdr segment = cursor_read(&table, Elf64_Phdr);
        extend_to(file, segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_LOAD && segment.p_vaddr + segment.p_memsz > segment.p_vaddr)
            vector_push(&file->loads, segment);
        else if (segment.p_type == PT_NOTE && file->notes.count == 0)
            add_notes(file, str_take(bytes_from(file, segment.p_offset), segment.p_filesz));
    }
    vector_sort(&file->loads, compare_addresses);
}

struct error *core_file_init(const char *path, struct core_file *file)
{
    *file = (struct core_file){0};
    Elf64_Ehdr header = {0};
    struct error *error = map_file(path, &file->pages);
    if (!error)
        error = read_header(bytes_from(file, 0), &header, &file->arch);
    if (error)
        pages_unmap(&file->pages);
    else
        read_segments(file, &header);
    return error;
}

void core_file_deinit(struct core_file *file)
{
    vector_deinit(&file->loads);
    vector_deinit(&file->notes);
    pages_unmap(&file->pages);
}

struct str core_file_note(const struct core_file *file, uint32_t type)
{
    vector_each (note, &file->notes)
        if (note->type == type)
            return note->contents;
    return STR("");
}

static int compare_with_segment(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const Elf64_Phdr *segment = item;
    return address < segment->p_vaddr ? -1 : address - segment->p_vaddr >= segment->p_memsz;
}

const Elf64_Phdr *core_file_segment(const struct core_file *file, uint64_t address)
{
    if (file->loads.count == 0)
        return NULL;
    return bsearch(&address, file->loads.items, file->loads.count, sizeof(Elf64_Phdr),
                   compare_with_segment);
}

struct str core_file_bytes(const struct core_file *file, uint64_t address)
{
    const Elf64_Phdr *segment = core_file_segment(file, address);
    if (!segment)
        return STR("");
    return str_drop(str_take(bytes_from(file, segment->p_offset), segment->p_filesz),
                    address - segment->p_vaddr);
}
