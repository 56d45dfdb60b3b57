/* Whose code a profile's cost belongs to: which file, module or package. */
#pragma once

#include "profile/profile.h"

/* A module is an executable or a shared library. */
enum grouping { BY_FUNCTION, BY_FILE, BY_MODULE, BY_PACKAGE };

/* "function", "file", "module" or "package". */
const char *grouping_name(enum grouping grouping);

enum owner_role {
    OWNER_HELPER,  /* works only for its caller: a builtin, or the interpreter */
    OWNER_LIBRARY, /* any code that is neither of the others */
    OWNER_PLUGIN,  /* as in `enum package_role` */
};

/* What counts for its caller's owner rather than for its own. */
enum charge {
    CHARGE_HELPERS,  /* helpers, and all libraries that run below a plugin */
    CHARGE_BUILTINS, /* helpers alone */
    CHARGE_NONE,
};

struct owners {
    struct string_table names;
    VECTOR(enum owner_role) roles; /* in the order of `names` */
    uint32_t *of_function;         /* for each of the profile's functions, an index into `names` */
    bool any_known;                /* false if the profile tells nothing of such owners */
    bool by_names_alone;           /* packages were told from names, for want of any file */
};

void owners_init(struct owners *owners, const struct profile *profile, enum grouping grouping);
void owners_deinit(struct owners *owners);

/* For each of the tree's nodes, the owner that its cost goes to. Release the result with free(). */
uint32_t *owners_charge(const struct owners *owners, const struct profile *tree,
                        enum charge charge);
