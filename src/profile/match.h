/* Finding one profile's functions in another. The same code may have run on another host, from
 * another folder, after an edit, or without debug information. */
#pragma once

#include "profile/profile.h"

/* Whether it is a closure, a lambda or a method of a class without a name. */
bool function_is_anonymous(const struct function *function);

enum match_purpose {
    MATCH_TO_ADD, /* functions in files of different names are different */
    /* A function that has no namesake on either side is the same wherever it has moved, unless it
     * is a closure or a lambda. */
    MATCH_TO_COMPARE,
};

/* Returns, for each function of `from`, its index in `to` or NO_ID; release it with free(). No two
 * get the same index. */
uint32_t *profile_match_functions(const struct profile *to, const struct profile *from,
                                  enum match_purpose purpose);
