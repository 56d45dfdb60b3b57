/* The report as one page that opens offline. A single profile's is written by `html_format`. */
#pragma once

#include "formats/io/interface.h"
#include "profile/diff.h"

/* Takes a finished diff. Write errors stay on the stream. */
struct error *html_write_diff(const struct diff *diff, const struct write_options *options,
                              FILE *stream) MUST_USE;
