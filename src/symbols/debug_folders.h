/* Folders of debug files that the user named. Files are found by the build ids within them, so they
 * may have any names, and lie at any depth. All zeroes is none. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "symbols/image.h"

struct debug_folders {
    VECTOR(char *) paths;

    /* Private. */
    bool listed;
    VECTOR(struct listed_file) files;
    struct arena arena;
};

/* Fails if the folder can't be read. A single file will do too. */
struct error *debug_folders_add(struct debug_folders *folders, const char *path) MUST_USE;
void debug_folders_deinit(struct debug_folders *folders);

/* Opens the file with this build id. Of several, it takes one with lines before one with only
 * symbols. */
bool debug_folders_find(struct debug_folders *folders, struct str build_id, struct image *image);

/* The path of a file that is named after the module or its build id, but has another build id or
 * none; NULL if there is no such file. */
const char *debug_folders_find_misfit(struct debug_folders *folders, struct str module_path,
                                      struct str build_id);
