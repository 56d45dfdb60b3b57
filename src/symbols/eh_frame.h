/* Finds a function's start in the unwind tables. libdw tells only where a row of them starts. */
#pragma once

#include "symbols/image.h"

/* The start of the table entry that covers `address`, or 0. */
uint64_t eh_frame_function_start(const struct image *image, uint64_t address);
