/* xhprof's array in a parsed document, be that from JSON or from PHP's own text. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

/* Jansson refuses a NUL in a key, which PHP's names may hold. This noncharacter stands in. */
#define NUL_STAND_IN_ESCAPE "\\ufdd0"
#define NUL_STAND_IN STR("\xef\xb7\x90")

/* Gives the sink each run: the document is the bare array, {"profile": …, "meta": …}, or a list of
 * either. */
struct error *xhprof_document_deliver(json_t *document, struct input_file *input,
                                      struct profile_sink *sink) MUST_USE;
