/* xhprof.name_by_argument: names a call after one of its arguments, as in `do_action#init`. Only
 * memory is read; none of the program's code is ever called. */
#pragma once

#include "base/buffer.h"

enum { MAX_NAMING_RULES = 64 };

struct naming_rule {
    /* Points into the setting's text, and has no NUL after it. */
    const char *function;
    uint32_t length;
    /* Which argument, counted from 1. */
    uint32_t position;
};

/* All zeros names nothing. */
struct naming {
    uint32_t count;
    /* Whether the list has `frameworks`, which also names templates; see templates.h. */
    bool has_frameworks;
    struct naming_rule rules[MAX_NAMING_RULES];
};

/* Reads a list such as `do_action:1, App\Bus::send:1, frameworks`, which must outlive `naming`.
 * Fails, and changes nothing, if it is malformed or too long. */
bool naming_parse(const char *list, struct naming *naming);

static inline bool naming_is_on(const struct naming *naming)
{
    return naming->count > 0 || naming->has_frameworks;
}

/* If a rule is about the function whose plain name is in `name`, returns true, and appends `#` and
 * the argument of the call in `frame`, unless that is missing or makes no name. */
bool naming_append(const struct naming *naming, const zend_execute_data *frame,
                   struct buffer *name);
