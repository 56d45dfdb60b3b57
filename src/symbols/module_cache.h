/* Finds the module behind a mapping. That is always the file that was mapped, even if another file
 * has since taken its path. */
#pragma once

#include "symbols/module.h"

struct mapped_file {
    const struct mapping *code; /* an executable mapping of it */
    uint64_t header;            /* the address of its first byte; 0 if that isn't mapped */
    pid_t tid;                  /* 0 in a core file */
    struct memory *memory;
};

/* Opens the file, or failing that rebuilds it from memory. `*module` is NULL if neither can be
 * done; otherwise it must be released. */
enum file_status module_cache_acquire(struct module_cache *cache, const struct mapped_file *file,
                                      struct module **module);

struct warnings *module_cache_warnings(const struct module_cache *cache);

/* True only the first time for each `topic`, which is below 32: a pool of processes gets one
 * warning. */
bool module_cache_first_advice(struct module_cache *cache, unsigned topic);

/* Takes one more hold on a module, which must be released too. */
void module_cache_retain(struct module *module);
void module_cache_release(struct module_cache *cache, struct module *module);
