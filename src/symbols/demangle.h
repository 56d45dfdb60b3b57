#pragma once

#include "base/arena.h"

/* In bytes. A longer name is cut, and one that would demangle to more stays mangled. */
enum { LONGEST_NAME = 32 << 10 };

/* A symbol's name as its source has it: C++ and Rust are demangled, without parameters, and the
 * marks of a compiler's copies and fragments (".cold", ".isra.0") are dropped. */
struct str demangle(struct arena *arena, struct str symbol);

static inline bool is_mangled(struct str symbol)
{
    return str_starts_with(symbol, STR("_Z")) || str_starts_with(symbol, STR("_R"));
}

/* "parse" for "parse.cold" or "parse.constprop.0", which are pieces and copies of it. */
struct str without_clone_marks(struct str symbol);
