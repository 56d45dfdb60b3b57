#pragma once

#include "base/str.h"

/* pprof has no fields for these things, so they are stored as comments with these prefixes. */
#define PPROF_COMMENT_ESTIMATED STR("estimated: the stacks were inferred from caller/callee pairs")
#define PPROF_COMMENT_RUNS STR("runs: ")
#define PPROF_COMMENT_FACT STR("fact: ") /* key=value */
#define PPROF_COMMENT_NOTE STR("note: ")

/* Code that is in no module has a mapping of one of these names, which tells its kind. */
#define PPROF_MAPPING_PHP STR("[php]")
#define PPROF_MAPPING_KERNEL STR("[kernel.kallsyms]")
#define PPROF_MAPPING_NATIVE STR("[native]")
