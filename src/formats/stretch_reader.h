/* Reading one stretch of time out of several files. */
#pragma once

#include "formats/format.h"
#include "profile/stretch.h"

/* As `format_read_path` for each path, but the sink is given only what lies in the stretch. Its
 * times count from the start of the earliest profile, as they do in their sum. It fails if nothing
 * lies there. */
struct error *format_read_stretch(char *const *paths, int count, struct stretch stretch,
                                  struct profile_sink *sink) MUST_USE;
