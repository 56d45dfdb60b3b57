/* Showing functions that share a name so that a person can tell them apart. */
#pragma once

#include "profile/profile.h"

static inline bool profile_has_namesakes(const struct profile *profile)
{
    return profile->function_names.strings.count < profile->functions.count;
}

/* Returns a title for each function, all different. It is the name, and for a namesake, as much of
 * its place as is needed: "{closure} (guilty.php:1)", "parse (http/util.c:40)", "usleep (PHP)",
 * "usleep (libc.so.6)". They last as long as both the arena and the profile. */
const struct str *profile_titles(const struct profile *profile, struct arena *arena);

/* Whether `text`, such as "render (view.php", is a name and a place from any title that the
 * function could have, with namesakes or without. Either end may be cut off. */
bool profile_could_title(const struct profile *profile, uint32_t function, struct str text);
