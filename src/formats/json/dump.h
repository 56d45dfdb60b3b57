/* What `xhstack dump --format json` prints. */
#pragma once

#include <jansson.h>

#include "profile/profile.h"

bool dump_json_recognise(const json_t *document);

/* Adds its stacks to a profile from `thread_stacks_init`. */
struct error *dump_json_add(const json_t *document, struct profile *profile) MUST_USE;
