/* Reading xhprof's array from a parsed document, which came from JSON, var_export or print_r. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

/* PHP's names may hold a NUL, but Jansson refuses one in a key. This Unicode noncharacter takes its
 * place while the document is parsed. */
#define NUL_STAND_IN_ESCAPE "\\ufdd0"
#define NUL_STAND_IN STR("\xef\xb7\x90")

/* Gives the sink each run: the document is the bare array, {"profile": …, "meta": …}, or a list of
 * either. A bad run is skipped, and counted in the input's `bad_runs`. */
struct error *xhprof_document_deliver(json_t *document, struct input_file *input,
                                      struct profile_sink *sink) MUST_USE;
