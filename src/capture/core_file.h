/* The layout of an ELF core file: its segments and its notes. */
#pragma once

#include <elf.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/str.h"
#include "base/vector.h"
#include "symbols/pages.h"

struct core_note {
    uint32_t type;
    struct str contents;
};

struct core_file {
    struct pages pages;
    const struct arch *arch;
    VECTOR(Elf64_Phdr) loads; /* in order of address */
    VECTOR(struct core_note) notes;
    uint64_t whole_size; /* more than `pages.size` if the file is cut off */
};

/* After an error, `file` needs no deinit. The error's message doesn't include the path. */
struct error *core_file_init(const char *path, struct core_file *file) MUST_USE;
void core_file_deinit(struct core_file *file);

/* The first note of that type; empty if there is none. */
struct str core_file_note(const struct core_file *file, uint32_t type);

/* The segment that holds `address`, or NULL. */
const Elf64_Phdr *core_file_segment(const struct core_file *file, uint64_t address);

/* The saved bytes at `address`, up to their segment's end; empty if there are none. */
struct str core_file_bytes(const struct core_file *file, uint64_t address);
