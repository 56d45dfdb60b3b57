/* A module's unwind tables, compiled into rules as they are needed. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/rule.h"

struct expression {
    size_t count;
    Dwarf_Op operations[];
};

struct module;

/* The rule for `pc`, an address in the module's file. It lasts as long as the module, and is cheap
 * when repeated. `interrupted` says that `pc` is the next instruction to run, not a return address.
 */
const struct rule *module_unwind_rule(struct module *module, uint64_t pc, bool interrupted);
