/* Checks a callee against its caller's current instruction: could that have called this
 * function? */
#pragma once

#include "php/stack/function.h"

enum call_verdict {
    CALL_IMPOSSIBLE, /* the instruction is no call, or calls another function */
    CALL_POSSIBLE,   /* the instruction's callee is only known at run time */
    CALL_NAMED,
};

/* A cache of decoded call instructions; all zeroes is empty. The function table owns its
 * strings. */
struct call_sites {
    VECTOR(struct call_site) kept;
    struct id_map kept_ids;
};

/* Also forgets every site, leaving `sites` ready for use. */
void call_sites_deinit(struct call_sites *sites);

/* `op` is the address of one of `caller`'s instructions. */
enum call_verdict call_sites_judge(struct call_sites *sites, struct function_table *functions,
                                   const struct php_function *caller, uint64_t op,
                                   const struct php_function *callee);
