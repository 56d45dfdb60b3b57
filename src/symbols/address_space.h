/* The code in one process: which file is behind an address, and what the address is called. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "process/maps.h"
#include "process/memory.h"

/* The files that have been opened, each once however many processes map it. Files are opened, and
 * their tables read, only when an address needs them. */
struct module_cache;

struct module_cache *module_cache_new(struct warnings *warnings);
/* Free every address space that uses the cache first. */
void module_cache_free(struct module_cache *cache);

struct address_space;

/* `tid` is a live thread of the process, whose /proc entries lead to its files; or 0 for a core
 * file. `memory` must outlive the address space. */
struct address_space *address_space_new(struct module_cache *cache, const struct arch *arch,
                                        pid_t tid, struct memory *memory);
void address_space_free(struct address_space *space);

const struct arch *address_space_arch(const struct address_space *space);

/* Records the current mappings; `maps` isn't kept. `tid` is as for `address_space_new`. Returns
 * whether any executable mapping was added, removed or changed. */
bool address_space_update(struct address_space *space, pid_t tid, const struct maps *maps);

/* Whether the program is written in Go, or a library that has been opened is. */
bool address_space_runs_go(struct address_space *space);

enum detail {
    DETAIL_NAMES,  /* symbol tables only */
    DETAIL_SOURCE, /* also files, lines and inlined functions */
};

struct source_frame {
    struct str function; /* demangled, without parameters; empty without a symbol */
    struct str file;     /* empty when unknown */
    uint32_t line;       /* 0 when unknown */

    /* Where the function is declared, if that is known, which may be in another file. */
    struct str declared_file;
    uint32_t first_line;
    struct str build_folder; /* where a relative path starts */
};

struct location {
    struct str module;        /* the target's path for it, or "[vdso]"; empty for no file */
    uint64_t function_offset; /* of the function's start in the module, else of the address */
    /* At least one, innermost first. The last is the real function, and the rest are inlined. */
    const struct source_frame *frames;
    size_t frame_count;

    bool generated;       /* by a JIT compiler */
    struct module *owner; /* NULL for generated code, or when its file can't be had */
    uint64_t offset;      /* the address as the owner's symbols have it */
};

/* Names an address; for a frame, pass its `frame_lookup_address`. The result is never NULL, and
 * lasts as long as the address space. A repeated call is cheap. It may open files and ask
 * debuginfod, so don't call it while a thread is stopped. */
const struct location *address_space_locate(struct address_space *space, uint64_t address,
                                            enum detail detail);

/* Warns, once for each kind, of what would give names or callers to the generated code at
 * `address`. */
enum jit_lack { JIT_LACKS_NAME, JIT_LACKS_CALLER };
void address_space_advise(struct address_space *space, uint64_t address, enum jit_lack lack);

/* The executable mapping that holds `address`, and what to add to its module's addresses to get the
 * process's. Fails unless a module is open there. */
bool address_space_mapping(struct address_space *space, uint64_t address, struct mapping *mapping,
                           uint64_t *bias);

struct exported_symbol {
    uint64_t address, size;
    struct str module; /* lasts as long as the address space */
};

/* Looks in the dynamic symbols of each module, the executable first. */
bool address_space_find_export(struct address_space *space, const char *name,
                               struct exported_symbol *symbol);

/* For core files, which leave out what the mapped files hold. */

enum file_status { FILE_FOUND, FILE_MISSING, FILE_DIFFERENT, FILE_NOT_ELF };

/* Opens the file behind an executable mapping now, and says how that went. */
enum file_status address_space_open_file(struct address_space *space, uint64_t address);

/* The read-only bytes at `address` in the files opened so far, up to their segment's end. */
struct str address_space_file_bytes(const struct address_space *space, uint64_t address);
