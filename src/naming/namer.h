/* Naming a recording later: finding functions, lines and inlined frames for the addresses in a
 * profile, from debug files that were not at hand where it was recorded. */
#pragma once

#include "profile/profile.h"

struct namer;

/* It looks in these folders, in the system's, and then asks debuginfod if the user has set that up.
 * `*namer` is NULL if there are neither folders nor debuginfod, and on failure. */
struct error *namer_new(const char *const *folders, size_t count, struct warnings *warnings,
                        struct namer **namer) MUST_USE;
void namer_free(struct namer *namer);

/* Names the code of each module that has no lines, if a file with its build id is found. A file
 * that is refused, or missing from the folders, costs one warning. */
struct error *namer_apply(struct namer *namer, struct profile *profile) MUST_USE;

struct module;

/* The same, with files that are at hand: one for each of the profile's modules, or NULL to leave
 * that as it is. Initialises `named`, also on failure. */
struct error *name_with_modules(const struct profile *profile, struct module *const *modules,
                                struct profile *named) MUST_USE;
