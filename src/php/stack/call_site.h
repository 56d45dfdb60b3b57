/* What the instruction at which a PHP function waits says of the function that it called. */
#pragma once

#include "php/stack/function.h"

enum call_verdict {
    CALL_IMPOSSIBLE, /* it makes no call, or names another function */
    CALL_POSSIBLE,   /* whom it calls is decided as it runs */
    CALL_NAMED,
};

/* All zeroes is empty. Its strings are the function table's. */
struct call_sites {
    VECTOR(struct call_site) kept;
    struct id_map kept_ids;
};

/* Also forgets every site, leaving `sites` ready for use. */
void call_sites_deinit(struct call_sites *sites);

/* `op` is one of `caller`'s. */
enum call_verdict call_sites_judge(struct call_sites *sites, struct function_table *functions,
                                   const struct php_function *caller, uint64_t op,
                                   const struct php_function *callee);
