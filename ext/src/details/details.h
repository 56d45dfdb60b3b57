/* Adds the query, the URL or the Redis command to the name of a builtin's call, as in
 * `PDO::query#SELECT ?`. */
#pragma once

#include "base/buffer.h"
#include "details/naming.h"
#include "details/statements.h"

enum detail_level { DETAIL_NONE, DETAIL_REDACTED, DETAIL_VERBATIM };

/* The state of one thread. All zeros to begin with. */
struct details {
    /* xhprof.collect_additional_info, which the program may set to any value at any time. */
    zend_long setting;
    struct statements statements;
    struct naming naming;
};

/* How to get the query or the URL of one builtin. */
struct detail_source;

/* A setting that is out of range counts as DETAIL_REDACTED. */
static inline enum detail_level details_level(const struct details *details)
{
    zend_long level = details->setting;
    return level == DETAIL_NONE || level == DETAIL_VERBATIM ? level : DETAIL_REDACTED;
}

/* NULL if the builtin with this name has no query, URL or command. */
const struct detail_source *details_find_source(const struct details *details,
                                                const zend_string *name);
/* Whether it has one under any value of the setting. */
bool details_may_have_source(const zend_string *name);

/* Appends `#` and the query or URL of the call that is beginning in `frame`. Returns false if
 * details are turned off, or if the text can't be had without running the program's code. */
bool details_append(struct details *details, const struct detail_source *source,
                    zend_execute_data *frame, struct buffer *name);
