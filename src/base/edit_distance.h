/* How alike two words are, for suggesting what a mistyped one may have meant. */
#pragma once

#include "base/str.h"

/* How many insertions, deletions, replacements and swaps of neighbouring bytes turn one word into
 * the other. SIZE_MAX if either is longer than 16 bytes. */
size_t edit_distance(struct str a, struct str b);
