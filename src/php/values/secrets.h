/* The values of a stack's sensitive parameters. A secret is hidden wherever else it turns up: in
 * the caller that passed it, in a callee that isn't marked, or within a longer string. */
#pragma once

#include "php/values/bindings.h"

/* Only this much of a string is compared. */
enum { SECRET_START = 256 };

/* All zeroes is empty. */
struct secrets {
    VECTOR(struct zval) values; /* numbers, and the addresses of all else */
    VECTOR(struct str) strings;
    VECTOR(uint64_t) slots;
    bool is_full; /* some were left out, so any value may be one */
    struct arena arena;
};

void secrets_deinit(struct secrets *secrets);

/* Adds those of the frame at this address. */
void secrets_add_frame(struct secrets *secrets, const struct value_reader *reader,
                       uint64_t address);

/* Whether the binding is a secret, going by all but a string's text. */
bool secrets_include(const struct secrets *secrets, const struct binding *binding);

/* Whether `text` is a secret, or contains one that is too long to be there by chance. */
bool secrets_occur_in(const struct secrets *secrets, struct str text);
