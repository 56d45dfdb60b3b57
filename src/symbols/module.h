/* One program or library, and all that has been worked out about it. Addresses are the file's own,
 * so every process that maps the file shares the work. Each table is read when first needed. */
#pragma once

#include "symbols/address_space.h"
#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/frame_table.h"
#include "symbols/go_table.h"
#include "symbols/pointer_map.h"
#include "symbols/proof/proof.h"
#include "symbols/symbol_table.h"

struct module {
    struct image image;
    bool is_go;
    struct str build_id; /* in hexadecimal; empty if it has none */
    struct debug_search search;
    struct {
        struct budget unwinding, names, source;
    } budgets;
    struct arena arena;
    struct pointer_map unwind_rules; /* by address */
    struct pointer_map proved_rules;
    struct pointer_map origins;         /* by a clone's address */
    struct pointer_map skipped_returns; /* see `go_find_skipped_return` */
    struct pointer_map locations[2];    /* by `enum detail` */

    struct symbol_table exports, symbols;
    struct image debug_file, mini_debug_file;
    struct debug_info *debug_info;
    struct frame_table eh_frame, debug_frame;
    struct prover prover;
    struct go_table go_table;
    struct {
        bool symbols, debug_file, debug_info, eh_frame, debug_frame, go_table;
    } searched_for;
};

/* Takes the image over, and copies `search`. The module must not be moved afterwards. */
void module_init(struct module *module, struct image image, const struct debug_search *search);
void module_deinit(struct module *module);

/* The entry in the unwind tables that covers `address`. */
bool module_frame_entry(struct module *module, uint64_t address, struct frame_entry *entry);

/* Empty unless the module has Go in it. */
const struct go_table *module_go_table(struct module *module);

/* As `module_unwind_rule`, but worked out from the instructions; NULL if they prove none. */
const struct rule *module_proved_rule(struct module *module, uint64_t pc, bool interrupted);

struct code_window module_code(const struct module *module, uint64_t address);

/* Whether `address`, which has no unwind table, is in the code that a process starts with. */
bool module_is_entry_code(const struct module *module, uint64_t address);

/* The function at `address`, by an exported name if it has one. */
bool module_symbol(struct module *module, uint64_t address, struct symbol *symbol);

/* A function or variable in the full symbol table, which this scans. */
bool module_find_symbol(struct module *module, struct str name, struct symbol *symbol);

/* Where the function at `address` starts. The pieces and copies that a compiler makes of one
 * function all give the same answer. */
uint64_t module_function_origin(struct module *module, uint64_t address);

/* Lasts as long as the module. */
const struct location *module_locate(struct module *module, uint64_t address, enum detail detail);
