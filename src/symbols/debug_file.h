/* Finds debug information that is kept apart from the code. A file is used only if its build id
 * matches, or its checksum if the module has no build id. */
#pragma once

#include "symbols/budget.h"
#include "symbols/debug_folders.h"
#include "symbols/debuginfod.h"

struct debug_search {
    struct str path; /* of the module */
    pid_t tid;       /* look under this thread's root directory first; 0 for only ours */
    struct debuginfod *debuginfod;
    struct warnings *warnings;
    struct debug_folders *folders; /* tried first; may be NULL */
};

/* By build id, then by .gnu_debuglink, then from debuginfod. */
bool debug_file_find(const struct debug_search *search, const struct image *image,
                     struct budget *budget, struct image *debug_file);

/* For a module of which only the build id is at hand. The result may be the unstripped module. */
bool debug_file_find_by_id(const struct debug_search *search, struct str build_id,
                           struct image *debug_file);

/* The file into which dwz moved what several debug files share. `link` is the contents of
 * .gnu_debugaltlink. */
bool debug_file_find_shared(const struct debug_search *search, struct str link,
                            struct image *shared);

/* MiniDebugInfo: a compressed symbol table within the file itself. */
bool debug_file_unpack_mini(const struct image *image, struct budget *budget, struct image *mini);
