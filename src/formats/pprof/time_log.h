/* The time log within a pprof file, in a field that other readers skip. */
#pragma once

#include "formats/pprof/decode_code.h"
#include "formats/pprof/encoder.h"

void encoder_add_time_log(struct encoder *encoder);

/* `rows` gives the profile's sample for each of the file's. */
struct error *decode_time_log(struct code_decoder *code, const uint32_t *rows) MUST_USE;
