#pragma once

#include "base/str.h"

/* What the format has no field for travels in comments that start with these. */
#define PPROF_COMMENT_ESTIMATED STR("estimated: the stacks were inferred from caller/callee pairs")
#define PPROF_COMMENT_RUNS STR("runs: ")
#define PPROF_COMMENT_FACT STR("fact: ") /* key=value */
#define PPROF_COMMENT_NOTE STR("note: ")
