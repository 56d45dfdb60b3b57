/* Checks of a layout against things that every PHP holds. A layout may be of a release candidate,
 * or a build may be patched, and a wrong offset must not pass for a value. The memory manager's and
 * PDO's fields are checked where they are used. */
#pragma once

#include "php/values/reader.h"

/* LAYOUT_VALUES, given the class Exception. */
bool layout_fits_values(const struct value_reader *reader, uint64_t exception_class);

/* LAYOUT_ROOTS, given the globals of a thread that is in a request. It may be running. */
bool layout_fits_roots(const struct value_reader *reader, uint64_t executor, uint64_t compiler);
