/* Unwind rules for Go, from its own table and from what is known of its runtime. */
#pragma once

#include "arch/rule.h"

struct module;

/* Go's table claims an ordinary caller for every function. These have none. */
enum go_role {
    GO_ORDINARY,
    GO_INJECTED,  /* a signal handler made it seem to be called from where the signal came */
    GO_SWITCHES,  /* it may move sp to another stack, and comes back */
    GO_CALLS_C,   /* the same, and C may call back */
    GO_CALLBACK,  /* from C: it goes on where the goroutine's stack had ended */
    GO_SCHEDULES, /* it leaves the goroutine for the thread's own stack, perhaps for good */
};

/* What a rule of the kind RULE_GO is part of. */
struct go_rule {
    struct rule rule;
    struct rule by_table; /* right as long as sp is the function's own */
    struct place places[2];
    enum go_role role;
    uint64_t function; /* where it starts */
    /* Whether it has room for a frame record here, and where that is from sp. */
    bool has_record;
    int32_t record_offset;
};

/* NULL if Go's table doesn't cover `address`, or can't be used on this CPU. The result lasts as
 * long as the module. */
const struct rule *go_rule_compile(struct module *module, uint64_t address);

/* Up to Go 1.20, `systemstack` and `asmcgocall` make no frame record, so frame pointers skip their
 * caller. This finds the address that `switcher` returns to, if the code leaves only one
 * possibility; else it gives 0. `callee` is an address in what `switcher` called, and `outer` the
 * address that its caller returns to. */
uint64_t go_find_skipped_return(struct module *module, const struct go_rule *switcher,
                                uint64_t callee, uint64_t outer);
