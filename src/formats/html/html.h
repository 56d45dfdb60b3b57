/* The report as one page that opens offline. A single profile's is written by `html_format`. */
#pragma once

#include "formats/io/interface.h"
#include "profile/diff.h"

/* Writes the page of a finished diff to a file, whole or not at all. */
struct error *html_write_diff(const struct diff *diff, const struct write_options *options,
                              const char *path) MUST_USE;
