#pragma once

#include "arch/instruction.h"
#include "base/str.h"

/* See `decode` in `struct arch`. */
bool x86_64_decode(struct str code, uint64_t address, struct instruction *instruction);
