/* Reading speedscope's own JSON, which py-spy, rbspy, Excimer and others write too. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

bool speedscope_recognise(const json_t *document);

/* Gives the sink the document's profiles as one, with each one's name as its `thread`. */
struct error *speedscope_deliver(const json_t *document, struct input_file *input,
                                 struct profile_sink *sink) MUST_USE;
