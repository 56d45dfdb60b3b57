/* The stubs through which a module calls other modules' functions. They have no symbols. */
#pragma once

#include "symbols/module.h"

/* The stub at `address`, with the name of the function that it leads to. */
bool plt_stub_at(struct module *module, uint64_t address, struct symbol *stub);
