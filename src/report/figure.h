/* Numbers as people read them. Use each result at once: `figure_of(value, unit).text`. */
#pragma once

#include "profile/profile.h"

struct figure {
    char text[40];
};

/* "12,345", "2.5", "1.23 ms", "-4.50 MiB". */
struct figure figure_of(double value, enum unit unit);

/* "12.3%", or "-" if `whole` is zero. */
struct figure figure_share(double part, double whole);

/* The same figure with a plus before it, unless it is negative or zero. */
struct figure figure_signed(struct figure figure);
