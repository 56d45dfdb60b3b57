/* An ELF file for a supported CPU, held in memory. All zeroes is none. It keeps no file open. */
#pragma once

#include <gelf.h>

#include "arch/arch.h"
#include "base/str.h"
#include "process/maps.h"
#include "process/memory.h"
#include "symbols/pages.h"

struct image {
    struct pages pages;
    struct pages
        second_view; /* for `image_borrow`, if reading it will change its section headers */
    bool borrows_pages;
    const struct arch *arch;
    Elf *elf;
    Elf64_Phdr *segments;
    size_t segment_count;
    uint64_t entry;
    struct str build_id; /* empty if it has none */
};

/* Each fails on anything but an ELF file for a supported CPU, and leaves `image` all zeroes. */
bool image_from_file(int fd, size_t size, struct image *image);
/* Takes the pages over, also on failure. */
bool image_from_pages(struct pages pages, struct image *image);
/* Opens `path` as `target_file_open` does. */
bool image_from_path(pid_t tid, const char *path, struct image *image);
/* Rebuilds what a process has loaded of a file: enough for its unwind tables and its exports.
 * `code` is an executable mapping of it, and `header` the address of its first byte. */
bool image_from_memory(struct memory *memory, const struct mapping *code, uint64_t header,
                       struct image *image);

/* A second image of the same bytes, which another thread may use. It must not outlive the first. */
struct image image_borrow(const struct image *image);

void image_deinit(struct image *image);

/* The most that a real table can take. A hole in a file costs its maker nothing, however large. */
static inline size_t image_largest_table(const struct image *image)
{
    return 8 * image->pages.stored_size + (16 << 20);
}

static inline bool image_is_mostly_holes(const struct image *image)
{
    return image->pages.size > image_largest_table(image);
}

/* The file's bytes from `offset` to its end, or as many as a table can take. */
static inline struct str image_from_offset(const struct image *image, uint64_t offset)
{
    return str_take(str_drop((struct str){image->pages.bytes, image->pages.size}, offset),
                    image_largest_table(image));
}

/* The bytes that are loaded at `address`, up to their segment's end; empty if there are none. */
struct str image_at(const struct image *image, uint64_t address);
/* The same, but empty in a writable segment, where a process may have changed the bytes. */
struct str image_constant_at(const struct image *image, uint64_t address);

/* The first of that type, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);

/* NULL if there is none, or it has no contents. */
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* A section's bytes as they are in the file; empty if it has none. */
struct str image_section_bytes(const struct image *image, const char *name);

/* The value of an entry in the dynamic section, or 0. */
uint64_t image_dynamic(const struct image *image, int64_t tag);

/* What to add to the file's addresses, given where its code is mapped. Fails if no code of the
 * file is at the mapping's offset. */
bool image_bias(const struct image *image, const struct mapping *code, uint64_t *bias);

enum likeness { LIKENESS_UNKNOWN, LIKENESS_SAME, LIKENESS_DIFFERENT };

/* Whether this is the file whose first byte is mapped at `header`: by its build id if it has one,
 * else by its first page. */
enum likeness image_compare(const struct image *image, struct memory *memory, uint64_t header);

/* The string at `offset` in a string table; empty if that is out of bounds. */
static inline struct str string_at(struct str table, uint64_t offset)
{
    struct str rest = str_drop(table, offset);
    return rest.size ? str_take(rest, strnlen(rest.data, rest.size)) : rest;
}
