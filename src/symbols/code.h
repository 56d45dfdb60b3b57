/* What the unwinder needs of an address space. */
#pragma once

#include "symbols/address_space.h"
#include "symbols/jit.h"

struct code {
    struct module *module; /* NULL for generated code, or when its file can't be had */
    uint64_t bias;         /* add it to an address in the file to get the one in the process */
    bool generated;        /* no file is behind it */
    bool is_node;          /* its module has V8's builtins, which are like generated code */
    bool shared;           /* generated code in memory that a pool of processes may share */
};

/* NULL if nothing executable is mapped there. Lasts until the next update. */
const struct code *address_space_code(struct address_space *space, uint64_t address);

/* Whether any of its code is `shared`. */
bool address_space_has_shared_code(const struct address_space *space);

/* Copies machine code, and returns how many bytes could be read. */
size_t address_space_read_code(struct address_space *space, uint64_t address, size_t size,
                               void *bytes);

struct code_window address_space_code_window(struct address_space *space, uint64_t address);

/* Where the function at `address` starts, by the symbols or the perf map; 0 if neither covers
 * it. */
uint64_t address_space_function_start(struct address_space *space, uint64_t address);

/* What the perf map calls the code at `address`; empty if nothing. */
struct str address_space_generated_name(struct address_space *space, uint64_t address);

/* Ask only once generated code has been seen: before that, the answer may still change. */
struct jit address_space_jit(struct address_space *space);
