/* What `xhstack dump --format json` prints. */
#pragma once

#include <jansson.h>

#include "formats/stacklog/dates.h"

bool dump_json_recognise(const json_t *document);

/* Adds its stacks to a profile from `thread_stacks_init`, and their time to `dates`. */
struct error *dump_json_add(const json_t *document, struct profile *profile,
                            struct log_dates *dates) MUST_USE;
